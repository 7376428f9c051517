#include "sched/idle.h"

#include "detect/failure.h"
#include "ipc/clock.h"
#include "ipc/run_token.h"
#include "sched/call_breakpoints.h"
#include "sched/deadlines.h"
#include "sched/deadlock.h"
#include "sched/descriptors.h"
#include "sched/kernel_blocked.h"
#include "sched/outside.h"
#include "sched/points.h"
#include "sched/server_mode.h"
#include "sched/spin.h"
#include "sched/time_skip.h"
#include "sched/timers.h"

// Real time that a run's holds may spend in waiting for the outside: a server that sits in accept
// would otherwise make every hold that cannot be met cost the whole patience.
#define OUTSIDE_PATIENCE (25 * MILLISECOND)
#define SHORTEST_SLEEP (50 * MICROSECOND)
#define LONGEST_SLEEP (2 * MILLISECOND)

static uint64_t held_for_outside, slept_in_round, round_seen;

// A signal or a descriptor can end such a wait, so it is never part of a deadlock.
static bool someone_awaits_event(void) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_BLOCKED && (!thread->wait.object || wait_is_over(thread)))
            return true;
    }
    return false;
}

static void wait_in_real_time(uint64_t until_deadline, bool has_holds) {
    uint64_t length = MIN(SHORTEST_SLEEP + slept_in_round / 8, LONGEST_SLEEP);
    uint64_t slept = outside_sleep(MIN(length, until_deadline));
    slept_in_round += slept;
    if (has_holds) held_for_outside += slept;
    if (client) server_mode_note_wait(slept, has_holds);
    // Stopping at the deadline keeps a late wake-up on a busy machine from passing two of them.
    deadlines_pass_time(MIN(slept, until_deadline), has_holds);
}

// Whether the wait that ends first is one for the outside.
static bool outside_times_out_at(uint64_t deadline) {
    EACH_LIVE(thread)
    if (deadlines_of(thread, false) == deadline && thread->wait.outside) return true;
    return false;
}

// A hold that has given the outside its time may still outlast a sleep.
static bool may_skip_despite_outside(uint64_t deadline, bool has_holds) {
    if (deadline == NEVER || client) return false;
    if (has_holds)
        return held_for_outside >= OUTSIDE_PATIENCE && deadlines_next_is_of_sleep(deadline);
    return time_skip_is_immediate() && slept_in_round > 0 && !outside_times_out_at(deadline);
}

// Returns whether this process is to deal with the standstill, which then is that of all.
static bool consults_others(struct idle_state *own) {
    if (deadlock_is_total()) failure_report_deadlock(self);
    own->is_outside = outside_is_awaited();
    bool is_closed = !own->is_outside && !own->has_spinner && own->deadline == NEVER &&
                     !someone_awaits_event() && !kernel_blocked_may_wake(true) &&
                     !threads_unknown();
    own->is_stuck = is_closed && !own->has_holds;
    // No other process can bring about what such a hold waits for.
    return (is_closed && own->has_holds) || run_token_idle(own);
}

// Asking the kernel costs more than the switch. A run that breaks one hold after another, with
// nothing outside, asks only now and then: a wrong guess merely breaks a hold sooner.
static bool hold_depends_on_outside(void) {
    enum { ASKINGS_TO_TRUST = 64 };
    static uint64_t times_in_vain;
    if (outside_is_awaited() || kernel_blocked_may_wake(false)) return true;
    times_in_vain++;
    if (times_in_vain > ASKINGS_TO_TRUST && times_in_vain % ASKINGS_TO_TRUST) return false;
    if (!outside_may_wake(false)) return false;
    times_in_vain = 0;
    return true;
}

struct thread *idle(const struct thread *last) {
    if (channel->tally.verdict) failure_report_verdict(self);
    if ((client && server_mode_catch_up()) || descriptors_wake_ready()) return NULL;
    struct thread *spinner = spin_unconfirmed();
    if (spinner) return spinner;
    if (round_seen != spin_round()) {
        round_seen = spin_round();
        slept_in_round = 0;
    }

    spinner = spin_next_after(last);
    bool has_holds = breakpoints_time_left() != NEVER || points_hold_any(), is_outside;
    uint64_t deadline = deadlines_next(has_holds);
    if (processes_are_several()) {
        struct idle_state all = {
            .deadline = deadline, .has_holds = has_holds, .has_spinner = spinner};
        if (!consults_others(&all)) return NULL;
        deadline = all.deadline;
        is_outside = all.is_outside;
    } else if (has_holds && deadline == NEVER && !client) {
        is_outside = hold_depends_on_outside();
    } else {
        is_outside = outside_may_wake(deadline == NEVER || client);
    }
    is_outside = is_outside && !may_skip_despite_outside(deadline, has_holds);
    uint64_t until_deadline = deadline == NEVER ? NEVER : deadline - MIN(deadline, clock_now());
    uint64_t until_release = breakpoints_time_left();
    if (client) {
        bool is_deadlock = !is_outside && !spinner && deadline == NEVER && !someone_awaits_event();
        struct idle_summary summary = {until_deadline, has_holds, is_deadlock, is_outside};
        if (server_mode_idle(&summary)) return NULL;
        is_outside = summary.is_outside;
    }
    bool worth_waiting = until_deadline <= deadlines_patience();
    bool is_for_client = client && !client_is(CLIENT_WAITING);
    if (is_outside)
        worth_waiting =
            deadlines_patience() > 0 && (is_for_client || held_for_outside < OUTSIDE_PATIENCE);

    if (until_release != NEVER &&
        !(worth_waiting && (is_outside || until_deadline <= until_release))) {
        breakpoints_release_one();
        return NULL;
    }
    if (has_holds && !worth_waiting) {
        points_release_one();
        return NULL;
    }
    bool awaits_event = is_outside || (!spinner && deadline == NEVER && someone_awaits_event());
    if (!awaits_event && !spinner && deadline == NEVER) failure_report_deadlock(self);
    if (!has_holds) deadlock_check_at_idle();
    if (awaits_event) {
        wait_in_real_time(until_deadline, has_holds);
    } else if (!spinner || has_holds) {
        deadlines_pass_time(until_deadline, has_holds);
    }
    return spinner;
}
