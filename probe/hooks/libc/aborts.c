// A step before each abort, so that other threads can be shown to go on meanwhile.
#include "base/real.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "state/sites.h"

#include <assert.h>
#include <stdlib.h>

// It counts as an access, touches nothing and is not recorded.
static void take_step(uintptr_t pc) {
    if (!is_in_program() || (++self->steps < self->limit && !site_may_be_watched(pc))) return;
    struct thread *thread = probe_enter();
    thread->step = (struct step){.pc = pc, .kind = STEP_READ};
    scheduler_step(thread);
    scheduler_step_done(thread);
    probe_leave(thread);
}

EXPORT void abort(void) {
    take_step(CALLER);
    REAL(abort)();
    __builtin_unreachable();
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name that assert calls.
EXPORT void __assert_fail(const char *expression, const char *file, unsigned line,
                          const char *function) {
    take_step(CALLER);
    REAL(__assert_fail)(expression, file, line, function);
    __builtin_unreachable();
}
