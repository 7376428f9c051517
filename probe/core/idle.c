#include "core/idle.h"

#include "core/away.h"
#include "core/breakpoints.h"
#include "core/clock.h"
#include "core/deadlines.h"
#include "core/deadlock.h"
#include "core/descriptors.h"
#include "core/failure.h"
#include "core/floor.h"
#include "core/hurry.h"
#include "core/points.h"
#include "core/scheduler.h"
#include "core/serving.h"
#include "core/spin.h"
#include "core/timers.h"

#include <sys/wait.h>

// Real time that a run's holds may spend in waiting for the outside: a server that sits in accept
// would otherwise make every hold that cannot be met cost the whole patience.
#define OUTSIDE_PATIENCE (25 * MILLISECOND)
#define SHORTEST_SLEEP (50 * MICROSECOND)
#define LONGEST_SLEEP (2 * MILLISECOND)

bool has_real_time_actors;

static uint64_t held_for_outside, slept_in_round, round_seen;

static bool has_children(void) {
    siginfo_t child;
    return SYS(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) == 0;
}

bool idle_waits_for_outside(void) {
    if (has_real_time_actors) return true;
    EACH_LIVE(thread) if (thread->state == THREAD_BLOCKED && thread->wait.outside) return true;
    return false;
}

bool idle_depends_on_outside(void) {
    return idle_waits_for_outside() || away_may_return() || has_children() || threads_unknown();
}

bool idle_needs_real_time(void) {
    return idle_waits_for_outside() || away_may_return_by_itself() || has_children() ||
           threads_unknown();
}

bool idle_is_locked_for_good(void) {
    EACH_LIVE(thread) {
        enum event_kind kind = thread->step.kind;
        if (thread->state != THREAD_BLOCKED || wait_is_over(thread) ||
            thread->wait.deadline != NEVER ||
            (kind != STEP_LOCK && kind != STEP_READ_LOCK && kind != STEP_JOIN))
            return false;
    }
    return !threads_unknown();
}

uint64_t idle_sleep(uint64_t length) {
    if (channel->tally.verdict) failure_report_verdict(self);
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    descriptors_sleep(length);
    uint64_t slept = sys_clock(CLOCK_MONOTONIC) - start;
    client_settle();
    return slept;
}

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
    uint64_t slept = idle_sleep(MIN(length, until_deadline));
    slept_in_round += slept;
    if (has_holds) held_for_outside += slept;
    if (client) serving_note_wait(slept, has_holds);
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
    return hurry_is_utmost() && slept_in_round > 0 && !outside_times_out_at(deadline);
}

// Returns whether this process is to deal with the standstill, which then is that of all.
static bool consults_others(struct standstill *own) {
    if (idle_is_locked_for_good()) failure_report_deadlock(self);
    own->is_outside = idle_waits_for_outside();
    bool is_closed = !own->is_outside && !own->has_spinner && own->deadline == NEVER &&
                     !someone_awaits_event() && !away_may_return() && !threads_unknown();
    own->is_stuck = is_closed && !own->has_holds;
    // No other process can bring about what such a hold waits for.
    return (is_closed && own->has_holds) || floor_stand_still(own);
}

// Asking the kernel costs more than the switch. A run that breaks one hold after another, with
// nothing outside, asks only now and then: a wrong guess merely breaks a hold sooner.
static bool hold_depends_on_outside(void) {
    enum { ASKINGS_TO_TRUST = 64 };
    static uint64_t times_in_vain;
    if (idle_waits_for_outside() || away_may_return_by_itself()) return true;
    times_in_vain++;
    if (times_in_vain > ASKINGS_TO_TRUST && times_in_vain % ASKINGS_TO_TRUST) return false;
    if (!idle_needs_real_time()) return false;
    times_in_vain = 0;
    return true;
}

struct thread *idle(const struct thread *last) {
    if (channel->tally.verdict) failure_report_verdict(self);
    if ((client && serving_catch_up()) || descriptors_wake_ready()) return NULL;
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
        struct standstill all = {
            .deadline = deadline, .has_holds = has_holds, .has_spinner = spinner};
        if (!consults_others(&all)) return NULL;
        deadline = all.deadline;
        is_outside = all.is_outside;
    } else if (has_holds && deadline == NEVER && !client) {
        is_outside = hold_depends_on_outside();
    } else {
        is_outside =
            deadline == NEVER || client ? idle_depends_on_outside() : idle_needs_real_time();
    }
    is_outside = is_outside && !may_skip_despite_outside(deadline, has_holds);
    uint64_t until_deadline = deadline == NEVER ? NEVER : deadline - MIN(deadline, clock_now());
    uint64_t until_release = breakpoints_time_left();
    if (client) {
        bool is_deadlock = !is_outside && !spinner && deadline == NEVER && !someone_awaits_event();
        struct lull lull = {until_deadline, has_holds, is_deadlock, is_outside};
        if (serving_use_lull(&lull)) return NULL;
        is_outside = lull.is_outside;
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
