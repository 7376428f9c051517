#include "sched/hand_overs.h"

#include "ipc/run_token.h"
#include "state/shared_memory.h"

// Each costs about as much as a small run. How rare they are varies from run to run.
enum { MOST_DRAWN = 12, RAREST_SHIFT = 6 };

static bool is_drawn;

void hand_over_draw(const struct thread *thread) {
    if (!processes_are_several() || processes->run.hand_overs == MOST_DRAWN ||
        !is_run_wide(run_wide_address(thread->step.address)))
        return;
    uint64_t seed = scramble(channel->plan.seed);
    is_drawn = scramble(seed + channel->tally.switch_points) % (2U << seed % RAREST_SHIFT) == 0;
    processes->run.hand_overs += is_drawn;
}

bool hand_over_is_due(void) { return is_drawn || processes->run.due_thread; }

void hand_over_if_due(void) {
    if (LIKELY(!hand_over_is_due())) return;
    is_drawn = false;
    EACH_LIVE(thread) if (thread->index + 1 == processes->run.due_thread) return;
    run_token_hand_over();
}

struct thread *hand_over_take_due_thread(void) {
    uint32_t due = processes->run.due_thread;
    if (LIKELY(!due)) return NULL;
    processes->run.due_thread = 0;
    EACH_LIVE(thread) if (thread->index + 1 == due) return thread;
    return NULL;
}
