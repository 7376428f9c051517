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
#include "sched/shared_waits.h"
#include "sched/signal_landing.h"
#include "sched/spin.h"
#include "sched/time_skip.h"

// Real time that a run's holds may spend in waiting for the outside. A server that sits in accept
// would otherwise make every hold that cannot end last for the plan's whole patience.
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

// Returns whether this process is to act for all, which are then idle too.
static bool consults_others(struct idle_state *own) {
    if (deadlock_is_total()) failure_report_stuck(FAILURE_DEADLOCK);
    own->is_outside = outside_is_awaited();
    bool is_closed = !own->is_outside && !own->has_spinner && own->deadline == NEVER &&
                     !someone_awaits_event() && !kernel_blocked_may_wake(true) &&
                     !threads_unknown();
    own->is_stuck = is_closed && !own->has_holds;
    if (is_closed && own->has_holds && !points_await_other_process() && !shared_waits_exist())
        return true;
    // Others that poll for a held thread would otherwise take long to use up its hold.
    if (own->has_holds) channel->tally.other_work += WORK_OF_A_HAND_OVER;
    return run_token_idle(own);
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

// Fills in whether the outside may act. Returns false if another process has something to run.
static bool survey(struct idle_state *state) {
    if (processes_are_several()) {
        if (!consults_others(state)) return false;
    } else if (state->has_holds && state->deadline == NEVER && !client) {
        state->is_outside = hold_depends_on_outside();
    } else {
        state->is_outside = outside_may_wake(state->deadline == NEVER || client);
    }
    state->is_outside =
        state->is_outside && !may_skip_despite_outside(state->deadline, state->has_holds);
    return true;
}

// Gives up a hold, unless waiting may yet end it in good time. Returns whether it did.
static bool gives_up_hold(const struct idle_summary *now) {
    bool is_worth_waiting = now->until_deadline <= deadlines_patience();
    bool is_for_client = client && !client_is(CLIENT_WAITING);
    if (now->is_outside)
        is_worth_waiting =
            deadlines_patience() > 0 && (is_for_client || held_for_outside < OUTSIDE_PATIENCE);
    uint64_t until_release = call_breakpoints_time_left();
    if (until_release != NEVER &&
        !(is_worth_waiting && (now->is_outside || now->until_deadline <= until_release))) {
        call_breakpoints_release_one();
        return true;
    }
    if (!now->has_holds || is_worth_waiting) return false;
    points_release_one();
    return true;
}

struct thread *idle(const struct thread *last) {
    if (channel->tally.verdict) failure_report_stuck(channel->tally.verdict);
    if ((client && server_mode_catch_up()) || descriptors_wake_ready()) return NULL;
    struct thread *spinner = spin_unconfirmed();
    if (spinner) return spinner;
    if (round_seen != spin_round) {
        round_seen = spin_round;
        slept_in_round = 0;
    }

    spinner = spin_next_after(last);
    bool has_holds = any_thread_is_held();
    struct idle_state state = {
        .deadline = deadlines_next(has_holds), .has_holds = has_holds, .has_spinner = spinner};
    if (!survey(&state) || shared_waits_look()) return NULL;
    bool is_endless = !spinner && state.deadline == NEVER;
    struct idle_summary now = {
        .until_deadline =
            state.deadline == NEVER ? NEVER : state.deadline - MIN(state.deadline, clock_now()),
        .has_holds = has_holds,
        .is_deadlock = is_endless && !state.is_outside && !someone_awaits_event(),
        .is_outside = state.is_outside};
    if ((client && server_mode_idle(&now)) || gives_up_hold(&now)) return NULL;

    bool awaits_event = now.is_outside || (is_endless && someone_awaits_event());
    if (is_endless && !awaits_event) failure_report_stuck(FAILURE_DEADLOCK);
    // The signal that the threads wait for has come already, and no other is on its way.
    if (is_endless && has_landed_signal && !now.is_outside && !client)
        failure_report_stuck(FAILURE_TIMEOUT);
    if (!has_holds) deadlock_check_at_idle();
    if (awaits_event) {
        wait_in_real_time(now.until_deadline, has_holds);
    } else if (!spinner || has_holds) {
        deadlines_pass_time(now.until_deadline, has_holds);
    }
    return spinner;
}
