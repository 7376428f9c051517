#include "sched/deadlines.h"

#include "ipc/clock.h"
#include "sched/call_breakpoints.h"
#include "sched/points.h"
#include "sched/real_timers.h"
#include "sched/timers.h"

uint64_t deadlines_last_jump;

// A sleep waits for nothing but its deadline. Any other wait with one has a timeout.
static bool wait_is_sleep(const struct wait *wait) {
    return !wait->object && !wait->descriptor_count;
}

// To learn whether a failure needs a timeout to expire, a plan may leave stalls out of timeouts.
static bool is_extended(const struct wait *wait) {
    return channel->plan.extends_timeouts && !wait_is_sleep(wait) && wait->deadline != NEVER &&
           wait->deadline > clock_now();
}

bool any_thread_is_held(void) { return call_breakpoints_time_left() != NEVER || points_hold_any(); }

uint64_t deadlines_of(const struct thread *thread, bool has_holds) {
    if (thread->state != THREAD_BLOCKED || (has_holds && is_extended(&thread->wait))) return NEVER;
    return thread->wait.deadline;
}

uint64_t deadlines_next(bool has_holds) {
    uint64_t deadline = timers_deadline;
    EACH_LIVE(thread) deadline = MIN(deadline, deadlines_of(thread, has_holds));
    return deadline;
}

bool deadlines_next_is_of_sleep(uint64_t deadline) {
    EACH_LIVE(thread) {
        if (deadline != NEVER && deadlines_of(thread, false) == deadline &&
            wait_is_sleep(&thread->wait))
            return true;
    }
    return false;
}

// The tick of a repeating timer may fall at any step, so to wait for one makes no thread late.
static bool awaits_tick(void) {
    return channel->plan.extends_timeouts && channel->watch.alarm_deadline &&
           is_tick_period(channel->watch.alarm_interval) && points_await_signal(SIGALRM);
}

uint64_t deadlines_patience(void) {
    if (awaits_tick())
        return channel->watch.alarm_deadline - MIN(channel->watch.alarm_deadline, clock_now());
    uint64_t left = channel->plan.patience - MIN(channel->plan.patience, channel->tally.stalled);
    left = MIN(left, points_patience());
    // A timer cannot be extended, so such a stall ends just before it.
    if (!channel->plan.extends_timeouts) return left;
    return MIN(left, timers_deadline - MIN(timers_deadline, clock_now() + 1));
}

void deadlines_pass_time(uint64_t length, bool has_holds) {
    if (has_holds) {
        channel->tally.stalled += awaits_tick() ? 0 : length;
        EACH_LIVE(thread) {
            if (thread->state == THREAD_BLOCKED && is_extended(&thread->wait))
                thread->wait.deadline += length;
        }
    }
    clock_advance(length);
    deadlines_last_jump = clock_now();
}
