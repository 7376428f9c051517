// Work that would end by itself must not lose against a generous timeout, and nothing in one run
// tells it from work that goes on until the deadline. So the plan says how much work a wait lets
// pass, and Deadheat fits that to the program.
//
// The clock goes only to the nearest deadline, and the next wait is measured from there. But the
// waits of a loop of sleeps are measured together.
#include "sched/time_skip.h"

#include "ipc/client.h"
#include "ipc/clock.h"
#include "ipc/processes.h"
#include "sched/deadlines.h"
#include "sched/outside.h"
#include "sched/points.h"
#include "sched/timers.h"

// About a slice of atomics. Looking costs more than a step, and the busy must get on as well.
enum { WORK_BETWEEN_CHECKS = 25000 };

// A thread that naps for less is polling, and may oversleep while another sleeps for longer.
#define SHORTEST_SLEEP (2 * MILLISECOND)

struct goal {
    uint64_t deadline, work;
    struct thread *sleeper; // null for a timer or another process
};

static uint64_t next_check, work_at_arrival;

void time_skip_begin_wait(struct thread *thread) {
    struct sleeping *own = &thread->sleeping;
    uint64_t deadline = thread->wait.deadline;
    own->is_nap = deadline - MIN(deadline, clock_now()) < SHORTEST_SLEEP;
    if (deadline == NEVER) return;
    if (own->pc != thread->step.pc) own->earlier_work = 0;
    own->pc = thread->step.pc;
    own->work_then = work_done();
}

static uint64_t work_beside(const struct sleeping *sleeping) {
    return sleeping->earlier_work + work_done() - MAX(sleeping->work_then, work_at_arrival);
}

void time_skip_end_wait(struct thread *thread, bool has_timed_out) {
    struct sleeping *own = &thread->sleeping;
    if (thread->wait.deadline == NEVER) return;
    own->earlier_work = has_timed_out ? work_beside(own) : 0;
    channel->tally.busy_wakings += has_timed_out && deadlines_last_jump < thread->wait.deadline;
}

// Of the timers and of the other processes.
static struct goal goal_beyond_threads(void) {
    static uint64_t known, work_then;
    uint64_t deadline = timers_deadline;
    uint32_t places = processes_are_several() ? MIN(processes->run.places_used, MAX_PROCESSES) : 0;
    for (const struct process *other = processes->places; other < processes->places + places;
         other++) {
        if (other->state == PROCESS_WAITING && other->request == REQUEST_WORK)
            deadline = MIN(deadline, other->idle_state.deadline);
    }
    if (deadline != known) work_then = work_done();
    known = deadline;
    return (struct goal){deadline, work_done() - MAX(work_then, work_at_arrival), NULL};
}

// What is outside keeps its own pace, so the clock may only keep up with the real one.
static uint64_t lag_behind_real_time(uint64_t deadline) {
    static uint64_t known, real_then, clock_then;
    uint64_t real = sys_clock(CLOCK_MONOTONIC);
    if (deadline != known) {
        known = deadline;
        real_then = real;
        clock_then = clock_now();
    }
    return real - real_then - MIN(real - real_then, clock_now() - clock_then);
}

// If nobody is, idle.c moves the clock, and no thread loses by it.
static bool is_anyone_busy(bool counts_naps) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_READY && !points_hold(thread)) return true;
        if (thread->state == THREAD_BLOCKED &&
            (thread->wait.woken || (counts_naps && thread->sleeping.is_nap)))
            return true;
    }
    return false;
}

// Whether the goal has waited long enough, and a stall that long is allowed.
static bool is_due(const struct goal *goal, bool has_holds) {
    // A hold that waits for the sleeper must not be given up first.
    uint64_t enough =
        MIN(channel->plan.skip_after_work, has_holds ? channel->plan.hold_work / 2 : NEVER);
    return goal->deadline != NEVER && goal->deadline > clock_now() && goal->work >= enough &&
           (!has_holds || goal->deadline - clock_now() <= deadlines_patience());
}

static struct goal nearest(struct goal goal, bool takes_naps, bool has_holds) {
    EACH_LIVE(thread) {
        uint64_t deadline = deadlines_of(thread, has_holds);
        if (deadline < goal.deadline && !thread->wait.woken &&
            (takes_naps || !thread->sleeping.is_nap))
            goal = (struct goal){deadline, work_beside(&thread->sleeping), thread};
    }
    return goal;
}

void time_skip_if_due(void) {
    if (work_done() < next_check || !is_anyone_busy(true)) return;
    next_check = work_done() + WORK_BETWEEN_CHECKS;
    bool has_holds = any_thread_is_held();
    struct goal goal = nearest(goal_beyond_threads(), false, has_holds);
    if (goal.deadline == NEVER && is_anyone_busy(false)) goal = nearest(goal, true, has_holds);
    if (!is_due(&goal, has_holds)) return;

    uint64_t length = goal.deadline - clock_now();
    bool may_skip = time_skip_is_immediate() && !(goal.sleeper && goal.sleeper->wait.outside);
    if (!may_skip && (client || processes_are_several() || outside_may_wake(false)))
        length = MIN(length, lag_behind_real_time(goal.deadline));
    if (length == goal.deadline - clock_now()) {
        if (goal.sleeper) goal.sleeper->sleeping.earlier_work = goal.work;
        work_at_arrival = work_done();
    }
    if (!has_holds) channel->tally.time_skipped += length;
    deadlines_pass_time(length, has_holds);
}
