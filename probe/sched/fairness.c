// Two rules. The first is CHESS's (Musuvathi and Qadeer, 2008): a thread that yields, naps, times
// out or uses up its slice waits for those that were runnable then. The second covers threads that
// keep waking each other and so never yield: nobody is passed over for more than two slices of
// work for each live thread.
#include "sched/fairness.h"

#include "ipc/clock.h"

// Even numbers count decisions. The thread that yields at one takes the odd number after it.
static uint64_t stamp;

void fairness_begin(struct thread *last, bool yields) {
    stamp += 2;
    if (yields) last->fairness.yielded_at = stamp + 1;
}

bool fairness_note(struct thread *thread, bool is_runnable) {
    struct fairness *own = &thread->fairness;
    if (!is_runnable) {
        own->runnable_since = 0;
        return false;
    }
    if (!own->runnable_since) {
        own->runnable_since = MAX(stamp, own->yielded_at);
        own->work_then = work_done();
    }
    return (work_done() - own->work_then) / (2ULL * live_count) >
           MAX(channel->plan.slice, USUAL_SLICE);
}

uint32_t fairness_filter(struct thread **runnable, uint32_t count) {
    uint64_t earliest = NEVER;
    for (uint32_t i = 0; i < count; i++)
        earliest = MIN(earliest, runnable[i]->fairness.runnable_since);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool was_woken = runnable[i]->state == THREAD_BLOCKED && runnable[i]->wait.woken;
        if (was_woken || runnable[i]->fairness.yielded_at <= earliest)
            runnable[kept++] = runnable[i];
    }
    return kept;
}

void fairness_note_turn(struct thread *thread) { thread->fairness = (struct fairness){0}; }
