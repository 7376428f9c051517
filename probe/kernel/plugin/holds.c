#include "kernel/plugin/holds.h"

#include "kernel/plugin/deferred.h"
#include "kernel/plugin/quiescence.h"
#include "kernel/plugin/turns.h"
#include "kernel/plugin/waiters.h"

#define LONGEST_IN_REAL_TIME (8 * SECOND)

// A hold ends once the guest has been quiescent for so long. A disk answers well within the second.
#define QUIET_OF_A_DELAY MILLISECOND
#define QUIET_OF_A_HOLD (10 * MILLISECOND)

// On a busy host a waiter may poll late, which says little of the time between.
#define LONGEST_POLL MILLISECOND

enum { LIMITS_A_RUN = 4 };

static uint64_t used_in_run, waited_for_timers, held_until;
static bool may_await_timers;

void holds_begin_run(void) {
    used_in_run = waited_for_timers = 0;
    may_await_timers = false;
    for (uint64_t i = 0; i < channel->plan.point_count; i++)
        may_await_timers |= channel->points[i].thread == KERNEL_THREAD_NAME ||
                            channel->points[i].thread == INTERRUPT_NAME;
}

static bool is_first_to_end(const struct wait *own) {
    EACH_WAITER(other) {
        const struct wait *wait = &other->wait;
        if (other->cpu->waiter == other &&
            (wait->kind < own->kind || (wait->kind == own->kind && wait->rank > own->rank)))
            return false;
    }
    return true;
}

bool holds_see_sleeper(void) {
    EACH_ACTOR(actor) if (actor->is_sleeping && actor->is_workload) return true;
    return false;
}

static uint64_t used_by_others(void) {
    return sys_clock(CLOCK_PROCESS_CPUTIME_ID) - sys_clock(CLOCK_THREAD_CPUTIME_ID);
}

// Returns whether a sleep or a timer may yet bring what the hold waits for.
static bool spend_patience(struct cpu *cpu, uint64_t time) {
    uint64_t *spent = may_await_timers && deferred_has_timer(cpu, UINT32_MAX) ? &waited_for_timers
                      : holds_see_sleeper() ? &channel->tally.stalled
                                            : NULL;
    if (!spent || *spent >= channel->plan.patience) return false;
    *spent += time;
    return true;
}

static bool is_in_vain(struct actor *actor) {
    struct hold_clock *clock = &actor->hold_clock;
    uint64_t now = sys_clock(CLOCK_MONOTONIC), time = now - clock->last_poll;
    channel->tally.held += now - MAX(held_until, clock->last_poll);
    held_until = clock->last_poll = now;
    if (quiescence_progress(false) != clock->progress_seen) clock->quiet = 0;
    clock->progress_seen = quiescence_progress(false);
    if (!quiescence_is_reached() || !is_first_to_end(&actor->wait)) return false;
    clock->quiet += MIN(time, LONGEST_POLL);
    clock->quiet_in_all += MIN(time, LONGEST_POLL);
    // A task that polls between naps takes steps for ever.
    if (clock->quiet_in_all > channel->plan.patience + 10 * QUIET_OF_A_HOLD) return true;
    if (actor->wait.kind == WAIT_DELAY) return clock->quiet >= QUIET_OF_A_DELAY;
    return clock->quiet >= QUIET_OF_A_HOLD && !spend_patience(actor->cpu, time);
}

static enum hold_end wait_for_end(struct actor *actor, uint64_t limit) {
    const struct hold_clock *clock = &actor->hold_clock;
    while (!wait_is_met(actor)) {
        if (is_in_vain(actor)) return HOLD_ALL_IDLE;
        if (used_by_others() > clock->used_before + limit ||
            clock->last_poll - clock->began > LONGEST_IN_REAL_TIME)
            return HOLD_AT_LIMIT;
        if (!waiters_poll(actor)) return HOLD_RUN_OVER;
    }
    return HOLD_MET;
}

enum hold_end holds_wait(struct actor *actor, struct wait wait, uint64_t limit) {
    if (!run_is_on) return HOLD_RUN_OVER;
    if (used_in_run > LIMITS_A_RUN * channel->plan.longest_hold) return HOLD_AT_LIMIT;
    struct hold_clock *clock = &actor->hold_clock;
    if (waiters_enter(actor, wait)) {
        uint64_t now = sys_clock(CLOCK_MONOTONIC);
        *clock = (struct hold_clock){now, now, used_by_others(), 0, 0, 0};
        turns_give_up(actor, NULL);
    }
    enum hold_end end = wait_for_end(actor, limit);
    used_in_run += MAX(used_by_others(), clock->used_before) - clock->used_before;
    waiters_leave(actor);
    return end;
}
