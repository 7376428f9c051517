// Code that arrives while the program runs: libraries, which are patched, and generated code.
#include "base/dynamic.h"
#include "base/real.h"
#include "hooks/binary/patching.h"
#include "sched/turn.h"
#include "state/happens_before.h"
#include "state/hookless.h"
#include "state/modules.h"
#include "state/sites.h"

#include <dlfcn.h>
#include <sys/mman.h>

void *call_from(const char *name, int flags, void *function, uintptr_t caller)
    __attribute__((visibility("hidden")));

static void refresh(void) {
    // A plain run checks the rewriting, so it needs the patches too. Its threads have no turns.
    static bool latch;
    struct thread *thread = probe_enter();
    if (!thread && !modules_are_in_plain_run()) return;
    latch_take(&latch);
    if (modules_refresh()) sites_resolve();
    patching_refresh();
    if (follows_orders) hookless_refresh();
    latch_drop(&latch);
    if (thread) probe_leave(thread);
}

// dlopen searches the paths of the module that its return address lies in.
EXPORT void *dlopen(const char *name, int flags) {
    uintptr_t caller = return_instruction_near(CALLER);
    void *library =
        caller ? call_from(name, flags, REAL(dlopen), caller) : REAL(dlopen)(name, flags);
    if (library) refresh();
    return library;
}

EXPORT int dlclose(void *library) {
    int result = REAL(dlclose)(library);
    refresh();
    return result;
}

static void note_protection(int protection) {
    if (controlled && (protection & PROT_EXEC)) channel->makes_code = true;
}

EXPORT int mprotect(void *address, size_t length, int protection) {
    note_protection(protection);
    return REAL(mprotect)(address, length, protection);
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    note_protection(protection);
    return REAL(mmap)(address, length, protection, flags, file, offset);
}

ALIAS(mmap64, mmap);
