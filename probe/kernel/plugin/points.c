#include "kernel/plugin/points.h"

#include <string.h>

#include "kernel/plugin/delays.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/race_witness.h"
#include "kernel/plugin/stacks.h"

static struct progress {
    uint64_t arrivals;
    uint16_t next_at_site;
    bool is_taken, is_done;
    // Who goes on alone after a meeting, and how often it had then returned to user space.
    const struct actor *runner;
    uint64_t returns;
} progress[MAX_POINTS];

void points_begin_run(void) {
    const struct guest_plan *plan = &channel->plan;
    memset(progress, 0, plan->point_count * sizeof *progress);
    for (uint32_t link = plan->point_count; link > 0; link--) {
        struct site *site = site_for_plan(channel->points[link - 1].site);
        if (!site) continue;
        progress[link - 1].next_at_site = site->first_point;
        site->first_point = link;
    }
    for (uint32_t i = 0; i < plan->watched_count; i++) {
        struct site *site = site_for_plan(channel->watched[i]);
        if (site) site->is_watched = true;
    }
}

static bool has(uint32_t index, enum point_flag flag) {
    return channel->points[index].flags & flag;
}

static bool has_next(uint32_t index) {
    return index + 1 < channel->plan.point_count &&
           channel->points[index + 1].chain == channel->points[index].chain;
}

static bool has_previous(uint32_t index) { return index > 0 && has_next(index - 1); }

static bool leads_meeting(uint32_t index) { return has(index, POINT_MEET) && has_next(index); }

static bool follows_meeting(uint32_t index) { return index > 0 && leads_meeting(index - 1); }

static bool is_at(const struct actor *actor, uint32_t index) {
    for (uint32_t i = 0; i < actor->point_count; i++)
        if (actor->points[i] == index) return true;
    return false;
}

static struct actor *pending_at(uint32_t index, const struct actor *partner, bool must_meet) {
    EACH_CPU(cpu) {
        struct actor *other = pending_on(cpu);
        if (other && other != partner && is_at(other, index) &&
            (!must_meet || steps_can_meet(&other->step, &partner->step)))
            return other;
    }
    return NULL;
}

// Once one side of a meeting stands, only an arrival at the same memory can be the other side.
static bool misses_partner(const struct actor *actor, uint32_t index) {
    if (!leads_meeting(index) && !follows_meeting(index)) return false;
    uint32_t partner = leads_meeting(index) ? index + 1 : index - 1;
    return is_at(actor, partner) ||
           (pending_at(partner, actor, false) && !pending_at(partner, actor, true));
}

// A point for every thread leaves out a thread of the workload that the same chain names.
static bool is_named_in_chain(const struct actor *actor, uint32_t index) {
    return actor->is_workload &&
           ((has_previous(index) && channel->points[index - 1].thread == actor->name) ||
            (has_next(index) && channel->points[index + 1].thread == actor->name));
}

static bool matches(struct actor *actor, uint32_t index) {
    const struct point *point = &channel->points[index];
    if (point->thread ? point->thread != actor->name : is_named_in_chain(actor, index))
        return false;
    if (++progress[index].arrivals < point->nth || !stack_matches(actor, point)) return false;
    return has(index, POINT_EVERY) || (!progress[index].is_taken && !misses_partner(actor, index));
}

static bool may_pass(const struct actor *actor, const void *data) {
    uint32_t index = (const struct progress *)data - progress;
    if (progress[index].is_done) return true;
    if (has(index, POINT_LAST)) return false;
    for (uint32_t earlier = index; has_previous(earlier); earlier--)
        if (!progress[earlier - 1].is_done && !is_at(actor, earlier - 1)) return false;
    return !leads_meeting(index) || progress[index + 1].is_done ||
           pending_at(index + 1, actor, true);
}

static bool has_runner_stopped(__attribute__((unused)) const struct actor *actor,
                               const void *data) {
    const struct progress *meeting = data;
    return LOAD(meeting->runner->returns) > meeting->returns || holds_is_held(meeting->runner);
}

// As if one thread ran at a time: the other side of a meeting gets ahead before this one goes on.
static void let_runner_on(struct actor *actor, uint32_t leader, bool is_before_step) {
    if (!progress[leader].runner || progress[leader].runner == actor) return;
    hold(actor, (struct hold){.is_met = has_runner_stopped,
                              .data = &progress[leader],
                              .limit = channel->plan.longest_hold / 4,
                              .is_delay = true,
                              .is_before_step = is_before_step});
}

// Later chains refine earlier ones, so they yield first; within a chain, the earliest point does.
static void wait_at(struct actor *actor, uint32_t index) {
    struct hold terms = {.is_met = may_pass,
                         .data = &progress[index],
                         .limit = channel->plan.longest_hold,
                         .rank = (channel->points[index].chain + 1) * MAX_POINTS - index,
                         .is_before_step = true};
    if (!hold(actor, terms)) {
        if (!has(index, POINT_LAST)) channel->tally.broken_holds++;
        progress[index].is_done = true;
        holds_reconsider();
    } else if (follows_meeting(index)) {
        let_runner_on(actor, index - 1, true);
    }
}

void points_arrive(struct actor *actor) {
    const struct site *site = actor->step.site;
    if (site->is_watched) delays_consider(actor);
    for (uint32_t link = site->first_point; link; link = progress[link - 1].next_at_site) {
        uint32_t index = link - 1;
        if (progress[index].is_done || actor->point_count == MAX_POINTS_AT_ONCE) continue;
        if (!matches(actor, index)) continue;
        progress[index].is_taken = true;
        actor->points[actor->point_count++] = index;
    }
    for (uint32_t i = 0; i < actor->point_count; i++) wait_at(actor, actor->points[i]);
    if (is_at(actor, channel->plan.stop - 1)) ending_stop_for_debugger(actor);
}

void points_pass(struct actor *actor) {
    uint32_t count = actor->point_count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = actor->points[i];
        const struct actor *follower =
            leads_meeting(index) ? pending_at(index + 1, actor, true) : NULL;
        progress[index].is_done = true;
        if (!follower) continue;
        bool is_at_once = has(index + 1, POINT_AT_ONCE);
        progress[index].runner = is_at_once ? follower : actor;
        progress[index].returns = is_at_once ? follower->returns : UINT64_MAX;
    }
    actor->point_count = 0;
    holds_reconsider();
    for (uint32_t i = 0; i < count; i++) let_runner_on(actor, actor->points[i], false);
}
