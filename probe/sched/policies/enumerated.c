// The exhaustive search decides the first part of such a run; see sched/systematic.h. In the rest,
// threads that wait for locks go first, so that a cycle of them shows. An exit comes last.
#include "sched/footprints.h"
#include "sched/policy.h"
#include "sched/systematic.h"

static void start(void) { is_systematic = true; }

static int lateness_of(const struct thread *thread) {
    if (thread->step.kind == STEP_EXIT) return 2;
    return !(thread->is_pending && footprint_of(thread, NULL).must_wait);
}

static struct thread *pick(struct candidates candidates) {
    struct thread *best = candidates.threads[0];
    for (uint32_t i = 1; i < candidates.count; i++)
        if (lateness_of(candidates.threads[i]) < lateness_of(best)) best = candidates.threads[i];
    return best;
}

DEFINE_POLICY(SYSTEMATIC, .start = start, .pick = pick);
