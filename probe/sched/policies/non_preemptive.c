// A thread runs until it waits or yields. Threads then take turns in order of creation.
#include "sched/policy.h"

static bool never(UNUSED uint64_t nth, UNUSED bool others_changed) { return false; }

static struct thread *pick(struct candidates candidates) {
    uint32_t least_index = candidates.last->index + candidates.last_yields;
    for (uint32_t i = 0; i < candidates.count; i++)
        if (candidates.threads[i]->index >= least_index) return candidates.threads[i];
    return candidates.threads[0];
}

DEFINE_POLICY(NON_PREEMPTIVE, .preempts_at = never, .pick = pick);
