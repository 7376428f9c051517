#include "kernel/plugin/points.h"

#include "kernel/plugin/delays.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/stacks.h"

// Each costs real time, and POINT_EVERY may cause thousands. After these, whole chains go.
enum { MOST_HOLDS_GIVEN_UP = 8 };

// For the second point of a rendezvous without POINT_AT_ONCE: who has passed the first.
static const struct actor *overtakers[MAX_POINTS];
static uint32_t holds_given_up;

static struct actor *actor_of(const struct pending_points *points) {
    return (struct actor *)((char *)points - offsetof(struct actor, points));
}

// An actor that is not held is already taking its step.
struct pending_points *points_next_thread(uint32_t *cursor) {
    while (*cursor < GUEST_CPUS) {
        struct actor *actor = holds_pending_on(&cpus[(*cursor)++]);
        if (actor) return &actor->points;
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
        overtakers[link - 1] = NULL;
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

struct head_start {
    const struct actor *runner;
    uint64_t returns; // to user space; one more ends the head start
};

static bool is_head_start_over(UNUSED const struct actor *actor, const void *data) {
    const struct head_start *start = data;
    return LOAD(start->runner->returns) > start->returns || holds_is_held(start->runner);
}

// In the probe, one side of a rendezvous keeps the turn. Here the other side has to be delayed.
static void give_head_start(struct actor *actor, struct head_start start, bool is_before_step) {
    holds_wait(actor, (struct hold){.is_met = is_head_start_over,
                                    .data = &start,
                                    .limit = channel->plan.longest_hold / 4,
                                    .is_delay = true,
                                    .is_before_step = is_before_step});
}

static bool has_other_rank(const struct actor *actor, const void *rank) {
    return point_rules_hold_rank(&actor->points) != *(const uint64_t *)rank;
}

void points_arrive(struct actor *actor) {
    const struct site *site = actor->step.site;
    struct pending_points *points = &actor->points;
    if (site->is_watched) delays_consider(actor);
    point_rules_arrive(points, (struct arrival){site->first_point, actor->step.kind, actor->name,
                                                !actor->is_workload});
    for (uint64_t rank; (rank = point_rules_hold_rank(points));) {
        enum hold_end end = holds_wait(actor, (struct hold){.is_met = has_other_rank,
                                                            .data = &rank,
                                                            .limit = channel->plan.longest_hold,
                                                            .rank = rank,
                                                            .is_before_step = true});
        if (end == HOLD_RUN_OVER) return;
        if (end == HOLD_MET) continue;
        bool is_whole_chain = end == HOLD_AT_LIMIT || holds_given_up++ >= MOST_HOLDS_GIVEN_UP;
        channel->tally.broken_holds += point_rules_give_up(points, is_whole_chain);
        holds_reconsider();
    }
    for (uint32_t i = 0; i < points->count; i++) {
        const struct actor *overtaker = overtakers[points->indices[i]];
        if (overtaker && overtaker != actor)
            give_head_start(actor, (struct head_start){overtaker, UINT64_MAX}, true);
    }
    if (point_rules_is_at(points, channel->plan.stop - 1)) ending_stop_for_debugger(actor);
}

void points_pass(struct actor *actor) {
    for (uint32_t i = 0; i < actor->points.count; i++) {
        uint32_t index = actor->points.indices[i];
        if (point_rules_has_met(&actor->points, index) &&
            !(channel->points[index + 1].flags & POINT_AT_ONCE))
            overtakers[index + 1] = actor;
    }
    const struct pending_points *next = point_rules_pass(&actor->points);
    holds_reconsider();
    const struct actor *follower = next ? actor_of(next) : NULL;
    if (follower) give_head_start(actor, (struct head_start){follower, follower->returns}, false);
}
