#include "state/modules.h"

#include "base/dynamic.h"
#include "ipc/processes.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

bool has_compiled_hooks, wants_patches;
const struct module *cxx_library_of_objects;

static struct module loaded[MAX_MODULES];
static uint32_t loaded_count, permanent_count;
static unsigned long long known_changes;
static struct module c_library, loader, probe;

static bool contains(const struct module *module, uintptr_t address) {
    return address >= module->low && address < module->high;
}

const struct module *module_at(uintptr_t address) {
    for (uint32_t i = 0; i < loaded_count; i++)
        if (contains(&loaded[i], address)) return &loaded[i];
    return NULL;
}

struct module *module_by_index(uint32_t index) {
    return index < loaded_count ? &loaded[index] : NULL;
}

// Numbers last for a whole hunt, because the table is in the shared memory.
static uint64_t number_of(const char *name, bool instrumented) {
    static char path[PATH_MAX];
    if (!realpath(*name ? name : "/proc/self/exe", path)) return 0;
    if (strlen(path) >= sizeof channel->modules->path) return 0;
    // In a plain run, processes load their modules side by side.
    latch_take(&processes->run.modules_latch);
    uint64_t index = 0;
    while (index < channel->module_count && strcmp(channel->modules[index].path, path) != 0)
        index++;
    if (index == MAX_MODULES) channel_refuse(LIMIT_MODULES);
    channel->modules[index].instrumented = instrumented;
    if (index == channel->module_count) {
        strcpy(channel->modules[index].path, path);
        STORE(channel->module_count, index + 1);
    }
    latch_drop(&processes->run.modules_latch);
    return index + 1;
}

static struct module describe(const struct dl_phdr_info *info) {
    struct module module = {.low = UINTPTR_MAX, .base = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            module.low = MIN(module.low, start);
            module.high = MAX(module.high, start + segment->p_memsz);
        }
    }
    module.instrumented = dynamic_needs_probe(info);
    static const char volatile_hook[] = "__tsan_volatile_read4";
    module.marks_volatile =
        module.instrumented && dynamic_has_text(info, volatile_hook, sizeof volatile_hook);
    module.number = number_of(info->dlpi_name, module.instrumented);
    has_compiled_hooks |= module.instrumented;
    module.instrumented |= module.number && (wants_patches || !processes->patches_on_request) &&
                           channel->modules[module.number - 1].patching == PATCHING_READY;
    return module;
}

// The program comes first in the loader's list, and its libraries follow.
static void look_for_cxx_objects(const struct dl_phdr_info *info, const struct module *module) {
    static const char *const names[] = {"basic_string",  "_Rb_tree_",    "_List_node",
                                        "_ZNSs",         "_ZNSo",        "_ZNSi",
                                        "basic_ostream", "basic_istream"};
    static bool are_used;
    for (size_t i = 0; i < sizeof names / sizeof *names && !are_used; i++)
        are_used = dynamic_needs_probe(info) && dynamic_has_text(info, names[i], strlen(names[i]));
    if (are_used && !wants_patches &&
        (strstr(info->dlpi_name, "/libstdc++.so") || strstr(info->dlpi_name, "/libc++.so")) &&
        module->number) {
        cxx_library_of_objects = module;
        // The fork server cannot ask later, since it is the one that passes questions on.
        COMPARE_AND_SWAP(channel->modules[module->number - 1].patching, PATCHING_UNDECIDED,
                         PATCHING_REQUESTED);
    }
}

static int visit(struct dl_phdr_info *info, UNUSED size_t size, void *visited) {
    uint32_t index = (*(uint32_t *)visited)++;
    if (index == 0) {
        if (info->dlpi_adds + info->dlpi_subs == known_changes) return 1;
        known_changes = info->dlpi_adds + info->dlpi_subs;
    }
    if (index == MAX_MODULES) channel_refuse(LIMIT_MODULES);
    if (index >= permanent_count) loaded[index] = describe(info);
    if (!permanent_count) look_for_cxx_objects(info, &loaded[index]);
    return 0;
}

bool modules_refresh(void) {
    uint32_t visited = 0;
    if (dl_iterate_phdr(visit, &visited)) return false;
    loaded_count = visited;
    if (permanent_count) return true;
    permanent_count = visited;
    for (uint32_t i = 0; i < loaded_count; i++) {
        if (contains(&loaded[i], (uintptr_t)gnu_get_libc_version())) c_library = loaded[i];
        if (contains(&loaded[i], getauxval(AT_BASE))) loader = loaded[i];
        if (contains(&loaded[i], (uintptr_t)loaded)) probe = loaded[i];
    }
    return true;
}

bool modules_can_be_unloaded(void) { return loaded_count > permanent_count; }

bool modules_include_libomp(void) {
    static uint64_t checked;
    static bool is_included;
    for (; checked < MIN(LOAD(channel->module_count), MAX_MODULES); checked++) {
        const char *path = channel->modules[checked].path;
        is_included |= strstr(path, "/libomp") || strstr(path, "/libiomp");
    }
    return is_included;
}

bool modules_are_in_plain_run(void) { return loaded_count && channel->plan.is_plain; }

uint64_t site_of(uintptr_t pc) {
    if (pc == SITE_EXIT) return SITE_EXIT;
    const struct module *module = module_at(pc - 1);
    if (!module || !module->number) return 0;
    return module->number << SITE_MODULE_SHIFT | (pc - 1 - module->base);
}

uintptr_t pc_of(uint64_t site) {
    if (site == SITE_EXIT) return SITE_EXIT;
    for (uint32_t i = 0; site && i < loaded_count; i++)
        if (loaded[i].number == site >> SITE_MODULE_SHIFT)
            return loaded[i].base + (site & ((1ULL << SITE_MODULE_SHIFT) - 1)) + 1;
    return 0;
}

bool is_instrumented(uintptr_t pc) {
    const struct module *module = module_at(pc);
    return module && module->instrumented;
}

bool is_c_library(uintptr_t pc) { return contains(&c_library, pc) || contains(&loader, pc); }

bool is_probe(uintptr_t pc) { return contains(&probe, pc); }

bool is_permanent(uintptr_t address) {
    const struct module *module = module_at(address);
    return module && module < loaded + permanent_count;
}
