#include "kernel/plugin/points.h"

#include "kernel/plugin/holds.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/turns.h"
#include "kernel/plugin/waiters.h"

// Each costs real time, and POINT_EVERY may cause thousands. After these, whole chains go.
enum { MOST_HOLDS_GIVEN_UP = 8 };

static uint32_t holds_given_up;

static struct actor *actor_of(const struct pending_points *points) {
    return (struct actor *)((char *)points - offsetof(struct actor, points));
}

// An actor that is not held is already taking its step.
struct pending_points *points_next_thread(uint32_t *cursor) {
    while (*cursor < waiter_count) {
        struct actor *actor = waiters[(*cursor)++];
        if (actor->wait.is_before_step) return &actor->points;
    }
    return NULL;
}

bool points_can_meet(const struct pending_points *a, const struct pending_points *b) {
    const struct step *one = &actor_of(a)->step, *other = &actor_of(b)->step;
    return !step_is_access(one) || !step_is_access(other) || steps_overlap(one, other);
}

bool points_is_in_context(const struct pending_points *points, const struct point *point) {
    return stack_matches(actor_of(points), point);
}

void points_begin_run(void) {
    const struct guest_plan *plan = &channel->plan;
    point_rules_load(channel->points, plan->point_count);
    holds_given_up = 0;
    for (uint32_t link = plan->point_count; link > 0; link--) {
        struct site *site = site_for_plan(channel->points[link - 1].site);
        if (!site) continue;
        next_point_at_site[link - 1] = site->first_point;
        site->first_point = link;
    }
    for (uint32_t i = 0; i < plan->watched_count; i++) {
        struct site *site = site_for_plan(channel->watched[i]);
        if (site) site->is_watched = true;
    }
}

void points_arrive(struct actor *actor) {
    const struct site *site = actor->step.site;
    point_rules_arrive(&actor->points, (struct arrival){site->first_point, actor->step.kind,
                                                        actor->name, !actor->is_workload});
    actor->takes_turns |= actor->points.count && channel->plan.takes_turns;
}

static bool has_other_rank(const struct actor *actor, const struct wait *wait) {
    return point_rules_hold_rank(&actor->points) != wait->rank;
}

void points_hold(struct actor *actor) {
    struct pending_points *points = &actor->points;
    for (uint64_t rank; (rank = point_rules_hold_rank(points));) {
        enum hold_end end =
            holds_wait(actor, (struct wait){WAIT_AT_POINT, has_other_rank, rank, true},
                       channel->plan.longest_hold);
        if (end == HOLD_RUN_OVER) return;
        if (end == HOLD_MET) continue;
        bool is_whole_chain = end == HOLD_AT_LIMIT || holds_given_up++ >= MOST_HOLDS_GIVEN_UP;
        channel->tally.broken_holds += point_rules_give_up(points, is_whole_chain);
        waiters_wake();
    }
}

void points_pass(struct actor *actor) {
    const struct pending_points *next = point_rules_pass(&actor->points);
    if (next) turns_give_up(actor, actor_of(next));
    waiters_wake();
}
