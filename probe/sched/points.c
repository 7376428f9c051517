#include "sched/points.h"

#include "base/choice.h"
#include "detect/parked_steps.h"
#include "sched/hold_budget.h"
#include "sched/real_timers.h"
#include "state/modules.h"
#include "state/shared_memory.h"

// Beside a timer, the first of many holds would leave no patience for the others.
enum { BRIEF_HOLDS_THAT_WAIT = 6 };

static uint64_t stalled_at_release;

static struct thread *thread_of(const struct pending_points *points) {
    return (struct thread *)((char *)points - offsetof(struct thread, points));
}

// Null unless the points are those of a thread in another process.
static const struct parked_step *parked_step_of(const struct pending_points *points) {
    uintptr_t offset = (uintptr_t)points - (uintptr_t)processes->parked;
    return offset < sizeof processes->parked
               ? &processes->parked[offset / sizeof *processes->parked]
               : NULL;
}

struct pending_points *points_next_thread(uint32_t *cursor) {
    if (*cursor < live_count) return &live[(*cursor)++]->points;
    uint32_t entry = *cursor - live_count;
    struct parked_step *parked = parked_steps_next(&entry);
    *cursor = live_count + entry;
    return parked ? &parked->points : NULL;
}

static struct step run_wide_step(const struct pending_points *points) {
    const struct parked_step *parked = parked_step_of(points);
    if (parked) return parked_step_seen_here(parked);
    struct step step = thread_of(points)->step;
    step.address = run_wide_address(step.address);
    return step;
}

bool points_can_meet(const struct pending_points *a, const struct pending_points *b) {
    struct step one = run_wide_step(a), other = run_wide_step(b);
    return !step_is_access(&one) || !step_is_access(&other) || steps_overlap(&one, &other);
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
    int signal = points_signal(thread);
    STORE(thread->points.awaits_signal, signal && !real_timers_can_send(signal));
    if (signal && thread_has_deferred(thread, signal)) thread->points.awaits_signal = false;
}

int points_signal(const struct thread *thread) {
    return (int)choice_option_of(point_rules_choice(&thread->points, CHOICE_SIGNAL));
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

uint64_t points_patience(void) {
    const struct thread *held = first_to_yield();
    if (!held || !point_rules_is_held_briefly(&held->points)) return NEVER;
    uint64_t share = channel->plan.patience / BRIEF_HOLDS_THAT_WAIT;
    return share - MIN(share, channel->tally.stalled - stalled_at_release);
}

bool points_await_other_process(void) {
    EACH_LIVE(thread) {
        for (uint32_t i = 0; i < thread->points.count; i++) {
            bool is_across =
                channel->points[thread->points.indices[i]].flags & POINT_ACROSS_PROCESSES;
            bool is_shared = is_run_wide(run_wide_address(thread->step.address));
            if ((is_across || is_shared || thread->points.awaits_signal) && points_hold(thread))
                return true;
        }
    }
    return false;
}

bool points_await_signal(int signal) {
    EACH_LIVE(thread) {
        if (thread->points.awaits_signal && points_signal(thread) == signal && points_hold(thread))
            return true;
    }
    return false;
}

struct thread *points_pass(struct thread *thread) {
    struct pending_points *follower = point_rules_pass(&thread->points);
    const struct parked_step *parked = follower ? parked_step_of(follower) : NULL;
    if (parked) processes->run.due_thread = parked->event.thread + 1;
    return follower && !parked ? thread_of(follower) : NULL;
}

void points_release_one(void) {
    stalled_at_release = channel->tally.stalled;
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
