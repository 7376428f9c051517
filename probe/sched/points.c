#include "sched/points.h"

#include "sched/hold_budget.h"
#include "state/modules.h"

static struct thread *thread_of(const struct pending_points *points) {
    return (struct thread *)((char *)points - offsetof(struct thread, points));
}

struct pending_points *points_next_thread(uint32_t *cursor) {
    return *cursor < live_count ? &live[(*cursor)++]->points : NULL;
}

bool points_can_meet(const struct pending_points *a, const struct pending_points *b) {
    const struct step *one = &thread_of(a)->step, *other = &thread_of(b)->step;
    return !step_is_access(one) || !step_is_access(other) || steps_overlap(one, other);
}

bool points_is_in_context(const struct pending_points *points, const struct point *point) {
    const struct thread *thread = thread_of(points);
    if (thread->depth < point->caller_count) return false;
    for (uint64_t i = 0; i < point->caller_count; i++)
        if (site_of(thread->frames[thread->depth - 1 - i].caller) != point->callers[i])
            return false;
    return true;
}

void points_arrive(struct thread *thread, const struct site *site) {
    point_rules_arrive(&thread->points,
                       (struct arrival){site->first_point, thread->step.kind, thread->name, false});
}

// The scheduler asks this of every thread at every decision, and few are at a point.
static uint64_t hold_rank(const struct thread *thread) {
    if (thread->state != THREAD_READY || !thread->points.count) return 0;
    return point_rules_hold_rank(&thread->points);
}

bool points_hold(const struct thread *thread) { return hold_rank(thread) != 0; }

static struct thread *first_to_yield(void) {
    struct thread *found = NULL;
    uint64_t highest = 0;
    EACH_LIVE(thread) {
        uint64_t rank = hold_rank(thread);
        if (rank > highest) found = thread;
        highest = MAX(highest, rank);
    }
    return found;
}

bool points_hold_any(void) { return first_to_yield() != NULL; }

struct thread *points_pass(struct thread *thread) {
    struct pending_points *follower = point_rules_pass(&thread->points);
    return follower ? thread_of(follower) : NULL;
}

void points_release_one(void) {
    struct thread *held = first_to_yield();
    if (held) channel->tally.broken_holds += point_rules_give_up(&held->points, false);
}

void points_charge_work(void) {
    static struct hold_budget budget;
    if (!channel->plan.point_count) return;
    struct thread *held = first_to_yield();
    if (!hold_budget_runs_out(&budget, held != NULL)) return;
    budget.spent = channel->plan.hold_work / 2;
    channel->tally.broken_holds += point_rules_give_up(&held->points, true);
}
