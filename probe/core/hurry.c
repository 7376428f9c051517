// Work that would end by itself must not lose against a generous timeout, and nothing in one run
// tells it from work that goes on until the deadline. So the plan says how much work a wait lets
// pass, and Deadheat fits that to the program.
//
// The clock goes only to the nearest deadline, and the next wait is measured from there. But the
// waits of a loop of sleeps are measured together.
#include "core/hurry.h"

#include "core/breakpoints.h"
#include "core/client.h"
#include "core/clock.h"
#include "core/deadlines.h"
#include "core/idle.h"
#include "core/points.h"
#include "core/processes.h"
#include "core/timers.h"

// About a slice of atomics. Looking costs more than a step, and the busy must get on as well.
enum { WORK_BETWEEN_LOOKS = 25000 };

// A thread that naps for less is polling, and may oversleep.
#define SHORTEST_SLEEP (2 * MILLISECOND)

struct goal {
    uint64_t deadline, work;
};

static uint64_t next_look, work_at_arrival;

void hurry_begin_wait(struct thread *thread) {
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

void hurry_end_wait(struct thread *thread, bool has_timed_out) {
    struct sleeping *own = &thread->sleeping;
    if (thread->wait.deadline == NEVER) return;
    own->earlier_work = has_timed_out ? work_beside(own) : 0;
    channel->tally.busy_wakings +=
        has_timed_out && !own->is_nap && deadlines_last_jump() < thread->wait.deadline;
}

// Of the timers and of the other processes.
static struct goal goal_beyond_threads(void) {
    static uint64_t known, work_then;
    uint64_t deadline = timers_deadline;
    uint32_t places = processes_are_several() ? MIN(processes->run.places_used, MAX_PROCESSES) : 0;
    for (const struct process *other = processes->places; other < processes->places + places;
         other++) {
        if (other->state == PROCESS_WAITING && other->request == REQUEST_WORK)
            deadline = MIN(deadline, other->standstill.deadline);
    }
    if (deadline != known) work_then = work_done();
    known = deadline;
    return (struct goal){deadline, work_done() - MAX(work_then, work_at_arrival)};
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
static bool is_anyone_busy(void) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_READY ? !points_hold(thread)
                                          : thread->state == THREAD_BLOCKED &&
                                                (thread->wait.woken || thread->sleeping.is_nap))
            return true;
    }
    return false;
}

void hurry(void) {
    if (work_done() < next_look || !is_anyone_busy()) return;
    next_look = work_done() + WORK_BETWEEN_LOOKS;
    bool has_holds = breakpoints_time_left() != NEVER || points_hold_any();
    struct goal goal = goal_beyond_threads();
    struct thread *sleeper = NULL;
    EACH_LIVE(thread) {
        uint64_t deadline = deadlines_of(thread, has_holds);
        if (deadline >= goal.deadline || thread->wait.woken || thread->sleeping.is_nap) continue;
        goal = (struct goal){deadline, work_beside(&thread->sleeping)};
        sleeper = thread;
    }
    // A hold that waits for the sleeper must not be given up first.
    uint64_t enough =
        MIN(channel->plan.hurry_work, has_holds ? channel->plan.hold_work / 2 : NEVER);
    if (goal.deadline == NEVER || goal.deadline <= clock_now() || goal.work < enough) return;

    uint64_t length = goal.deadline - clock_now();
    if (has_holds && length > deadlines_patience()) return;
    bool may_skip = hurry_is_utmost() && !(sleeper && sleeper->wait.outside);
    if (!may_skip && (client || idle_depends_on_outside()))
        length = MIN(length, lag_behind_real_time(goal.deadline));
    if (length == goal.deadline - clock_now()) {
        if (sleeper) sleeper->sleeping.earlier_work = goal.work;
        work_at_arrival = work_done();
    }
    if (!has_holds) channel->tally.hurried += length;
    deadlines_pass_time(length, has_holds);
}
