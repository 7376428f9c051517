// After the selectively uniform random walk (Zhao et al., 2025). The next thread to pass a focus
// site is drawn in proportion to its remaining passes, so all orders on that variable are equally
// likely. Other steps are ordered as in pos.c.
#include "sched/policy.h"

// By name, because that thread may not exist yet; 0 once no passes are left.
static uint64_t intended;
static uint64_t passes_left[MAX_WEIGHTS], total_passes_left;

static void draw_intended(void) {
    intended = 0;
    if (!total_passes_left) return;
    uint64_t lot = policy_random() % total_passes_left;
    size_t winner = 0;
    while (lot >= passes_left[winner]) lot -= passes_left[winner++];
    intended = channel->weights[winner].thread;
}

static void start(void) {
    for (size_t i = 0; i < channel->plan.weight_count; i++)
        total_passes_left += passes_left[i] = channel->weights[i].weight;
    draw_intended();
}

static bool is_at_focus(const struct thread *thread) {
    return thread->is_pending && (thread->step.watch_flags & WATCH_FOCUS);
}

// Null if each candidate would pass a focus site out of turn.
static struct thread *highest_in_turn(struct candidates candidates) {
    struct thread *best = NULL;
    for (uint32_t i = 0; i < candidates.count; i++) {
        struct thread *thread = candidates.threads[i];
        if (is_at_focus(thread) && thread->name != intended) continue;
        if (!best || thread->priority > best->priority) best = thread;
    }
    return best;
}

static void count_pass(const struct thread *thread) {
    for (size_t i = 0; i < channel->plan.weight_count; i++) {
        if (channel->weights[i].thread != thread->name || !passes_left[i]) continue;
        passes_left[i]--;
        total_passes_left--;
    }
    draw_intended();
}

static struct thread *pick(struct candidates candidates) {
    bool follows_draw =
        intended && !candidates.last_yields && policy_is_in_window(channel->tally.switch_points);
    struct thread *chosen = follows_draw ? highest_in_turn(candidates) : NULL;
    if (!chosen) chosen = priority_highest(candidates);
    if (is_at_focus(chosen)) count_pass(chosen);
    priority_redraw_conflicting(candidates, chosen);
    return chosen;
}

DEFINE_POLICY(SURW, .start = start, .preempt = priority_draw, .pick = pick);
