#include "hooks/tsan/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((weak)) char *__cxa_demangle(const char *name, char *buffer, size_t *size,
                                           int *status);

static void set_name(struct symbol *found, const char *name, size_t limit) {
    *stpncpy(found->name, name, MIN(limit, LONGEST_SYMBOL - 1)) = 0;
}

static bool lies_in(const ElfW(Shdr) * section, size_t length) {
    return section->sh_offset <= length && section->sh_size <= length - section->sh_offset;
}

static void search_table(const ElfW(Sym) * symbols, size_t count, const char *names, size_t length,
                         struct symbol *found) {
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_TLS ||
            found->module_offset - symbol->st_value >= symbol->st_size || symbol->st_name >= length)
            continue;
        set_name(found, names + symbol->st_name, length - symbol->st_name);
        found->start = symbol->st_value;
        found->size = symbol->st_size;
    }
}

// dladdr knows only what a module exports, which for a program is next to nothing.
static void search_file(const char *bytes, size_t length, struct symbol *found) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)bytes;
    if (length < sizeof *header || header->e_shoff > length ||
        header->e_shnum * sizeof(ElfW(Shdr)) > length - header->e_shoff)
        return;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(bytes + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) continue;
        if (table->sh_link >= header->e_shnum) continue;
        const ElfW(Shdr) *names = &sections[table->sh_link];
        if (lies_in(table, length) && lies_in(names, length))
            search_table((const ElfW(Sym) *)(bytes + table->sh_offset),
                         table->sh_size / sizeof(ElfW(Sym)), bytes + names->sh_offset,
                         names->sh_size, found);
    }
}

static void search_module(struct symbol *found) {
    long file = SYS(SYS_open, found->module, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    long length = SYS(SYS_lseek, file, 0, SEEK_END);
    long bytes = SYS(SYS_mmap, 0, length, PROT_READ, MAP_PRIVATE, file, 0);
    SYS(SYS_close, file);
    if (bytes < 0) return;
    search_file((const char *)bytes, length, found);
    SYS(SYS_munmap, bytes, length);
}

static void demangle(struct symbol *found) {
    if (!__cxa_demangle || strncmp(found->name, "_Z", 2) != 0) return;
    char *plain = __cxa_demangle(found->name, NULL, NULL, NULL);
    if (plain) set_name(found, plain, SIZE_MAX);
    free(plain);
}

// _dl_find_object takes no lock, which a parked thread could hold.
bool symbols_look_up(uintptr_t address, struct symbol *found) {
    fill_bytes(found, 0, sizeof *found);
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0) return false;
    const struct link_map *module = object.dlfo_link_map;
    if (*module->l_name) {
        strncpy(found->module, module->l_name, sizeof found->module - 1);
    } else {
        SYS(SYS_readlink, "/proc/thread-self/exe", found->module, sizeof found->module - 1);
    }
    found->module_offset = address - module->l_addr;
    search_module(found);
    found->start += *found->name ? module->l_addr : 0;
    demangle(found);
    return true;
}
