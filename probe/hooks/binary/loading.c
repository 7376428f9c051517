// Libraries that are loaded, and so patched, or unloaded while the program runs.
#include "base/dynamic.h"
#include "base/real.h"
#include "hooks/binary/patching.h"
#include "sched/access.h"
#include "sched/turn.h"
#include "state/happens_before.h"
#include "state/hookless.h"
#include "state/modules.h"
#include "state/sites.h"

#include <dlfcn.h>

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

enum { MOST_UNLOADED = 64 };

// Only afterwards is it known what the call has taken away. So its steps come then, and a thread
// that is held until they are done finds the memory and the code gone.
EXPORT int dlclose(void *library) {
    uintptr_t pc = CALLER;
    struct module before[MOST_UNLOADED];
    uint32_t count = 0;
    const struct module *module;
    for (uint32_t i = 0; is_in_program() && (module = module_by_index(i)); i++)
        if (!is_permanent(module->low)) before[count++ % MOST_UNLOADED] = *module;
    int result = REAL(dlclose)(library);
    refresh();
    for (const struct module *old = before; old < before + MIN(count, MOST_UNLOADED); old++) {
        if (module_at(old->low)) continue;
        access_removal((struct step){.pc = pc,
                                     .address = old->low,
                                     .size = old->high - old->low,
                                     .kind = STEP_FREE,
                                     .call = "dlclose"},
                       old->number);
    }
    return result;
}
