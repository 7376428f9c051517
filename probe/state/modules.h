// Translates between addresses in this run and sites, which mean the same in every run.
#pragma once

#include "ipc/channel.h"

struct module {
    uintptr_t low, high, base;
    uint64_t number;
    bool instrumented;
    bool marks_volatile; // accesses, by hooks of their own
};

// Whether this process has loaded a module that was built with the wrappers.
extern bool has_compiled_hooks;

// Whether this process has asked for the patches that are made only on request.
extern bool wants_patches;

// The shared C++ library of a source build whose strings, containers or streams have code there; or
// null. It is patched for the sake of those objects, and its own state is of no interest.
extern const struct module *cxx_library_of_objects;

static inline bool is_in_cxx_library_of_objects(uintptr_t address) {
    const struct module *library = cxx_library_of_objects;
    return library && address >= library->low && address < library->high;
}

// Null past the last, and where there is none.
struct module *module_by_index(uint32_t index);
const struct module *module_at(uintptr_t address);

// Whether a module is loaded that dlclose could take away.
bool modules_can_be_unloaded(void);

// Reads the loader's list again. Returns whether it has changed.
bool modules_refresh(void);

// Whether any run so far has loaded LLVM's or Intel's OpenMP runtime.
bool modules_include_libomp(void);

// Whether this process has listed its modules, but the run has no turns.
bool modules_are_in_plain_run(void);

// The site inside the instruction that ends at this return address.
uint64_t site_of(uintptr_t pc);

// The reverse; 0 while the module is not loaded.
uintptr_t pc_of(uint64_t site);

bool is_instrumented(uintptr_t pc);
bool is_c_library(uintptr_t pc);
bool is_probe(uintptr_t pc);

// Whether the address lies in a module that was loaded at the start, and so cannot be unmapped.
bool is_permanent(uintptr_t address);
