#include "base/dynamic.h"

#include <string.h>

enum { LONGEST_INIT = 32, RET = 0xC3 };

static const ElfW(Dyn) * dynamic_of(const struct dl_phdr_info *module) {
    static const ElfW(Dyn) none = {.d_tag = DT_NULL};
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    return &none;
}

static uintptr_t value_of(const struct dl_phdr_info *module, int tag) {
    for (const ElfW(Dyn) *entry = dynamic_of(module); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_ptr;
    return 0;
}

// The loader relocates this entry unless the dynamic section is read-only.
static const char *strings_of(const struct dl_phdr_info *module) {
    uintptr_t strings = value_of(module, DT_STRTAB);
    return (const char *)(strings < module->dlpi_addr ? strings + module->dlpi_addr : strings);
}

bool dynamic_needs_probe(const struct dl_phdr_info *module) {
    for (const ElfW(Dyn) *entry = dynamic_of(module); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strstr(strings_of(module) + entry->d_un.d_val, "libdeadheat.so"))
            return true;
    return false;
}

bool dynamic_has_text(const struct dl_phdr_info *module, const char *text, size_t length) {
    return memmem(strings_of(module), value_of(module, DT_STRSZ), text, length);
}

#define MENTIONS(module, name) dynamic_has_text(module, name, sizeof(name))

// The C library and the probe define these functions, which does not count.
static int shows_threads(struct dl_phdr_info *module, UNUSED size_t size, UNUSED void *unused) {
    if (strstr(module->dlpi_name, "/libc.so") || strstr(module->dlpi_name, "/libdeadheat.so"))
        return 0;
    return dynamic_needs_probe(module) || MENTIONS(module, "pthread_create") ||
           MENTIONS(module, "thrd_create");
}

bool dynamic_shows_threads(void) { return dl_iterate_phdr(shows_threads, NULL); }

static int shows_other_runtime(struct dl_phdr_info *module, UNUSED size_t size,
                               UNUSED void *unused) {
    if (strstr(module->dlpi_name, "/libdeadheat.so") || dynamic_needs_probe(module)) return 0;
    // Java, Go, V8, LuaJIT, Mono, Julia and the sanitizers.
    return MENTIONS(module, "JLI_Launch") || MENTIONS(module, "crosscall2") ||
           MENTIONS(module, "_ZN2v87Isolate10GetCurrentEv") || MENTIONS(module, "luaJIT_setmode") ||
           MENTIONS(module, "mono_jit_init") || MENTIONS(module, "jl_load_repl") ||
           MENTIONS(module, "__sanitizer_print_stack_trace");
}

bool dynamic_shows_other_runtime(void) { return dl_iterate_phdr(shows_other_runtime, NULL); }

static int find_return(struct dl_phdr_info *module, UNUSED size_t size, void *argument) {
    uintptr_t *address = argument;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD ||
            *address - module->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        uintptr_t init = value_of(module, DT_INIT);
        const uint8_t *code = (const uint8_t *)(module->dlpi_addr + init);
        *address = 0;
        for (int at = 0; init && at < LONGEST_INIT && !*address; at++)
            if (code[at] == RET) *address = (uintptr_t)&code[at];
        return 1;
    }
    return 0;
}

uintptr_t return_instruction_near(uintptr_t pc) {
    return dl_iterate_phdr(find_return, &pc) ? pc : 0;
}
