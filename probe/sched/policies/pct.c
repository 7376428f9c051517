// PCT (Burckhardt et al., 2010). The thread with the highest priority runs. At depth - 1 random
// switch points, the running thread drops below all others.
#include "sched/policy.h"

enum { MAX_DEPTH = 16 };

static uint64_t change_points[MAX_DEPTH], change_point_count;

static void start(void) {
    const struct plan *plan = &channel->plan;
    for (uint64_t depth = 1; depth < MIN(plan->depth, MAX_DEPTH) && plan->window_length; depth++)
        change_points[change_point_count++] =
            plan->window_start + 1 + policy_random() % plan->window_length;
}

static bool is_change_point(uint64_t nth) {
    for (uint64_t i = 0; i < change_point_count; i++)
        if (change_points[i] == nth) return true;
    return false;
}

static bool preempts_at(uint64_t nth, bool others_changed) {
    return others_changed || is_change_point(nth);
}

static void preempt(struct thread *thread) {
    if (is_change_point(channel->tally.switch_points)) priority_lower(thread);
}

DEFINE_POLICY(PCT, .start = start, .preempts_at = preempts_at, .preempt = preempt,
              .pick = priority_highest);
