// The report waits until nobody can run, the program exits, or a little work has been done. The
// threads that the deadlock holds up have then come to their waits, so it reads the same each time.
#include "sched/deadlock.h"

#include "detect/failure.h"
#include "ipc/clock.h"
#include "state/lock_owners.h"

enum { WORK_BEFORE_REPORT = 1000000 };

// Some programs take a mutex twice, for another thread to unlock. That one gets this many turns of
// the clock, or this much real time, with nothing to run.
enum { IDLINGS_FOR_OWN_LOCK = 2000 };
#define TIME_FOR_OWN_LOCK SECOND

enum fate { FATE_OPEN, FATE_AWAITS_ITSELF, FATE_STUCK };

struct thread *deadlock_suspect;

static uint64_t work_then, idlings, idle_time, last_idle, last_idle_work;

static bool waits_for_lock_or_end(const struct thread *thread) {
    enum event_kind kind = thread->step.kind;
    return thread->state == THREAD_BLOCKED && thread->wait.deadline == NEVER &&
           !wait_is_over(thread) && !thread->wait.is_shared &&
           (kind == STEP_JOIN || kind == STEP_LOCK || kind == STEP_READ_LOCK);
}

static bool waits_for_good(const struct thread *thread) {
    return waits_for_lock_or_end(thread) && !thread->wait.outside &&
           (thread->step.kind == STEP_JOIN || !owners_are_uncertain);
}

static bool waits_for(const struct thread *waiter, const struct thread *other) {
    return waiter->step.kind == STEP_JOIN ? waiter->wait.object == (const void *)other->handle
                                          : owners_keeps_out(other, waiter);
}

// Follows the wait-for graph.
static enum fate fate_of(struct thread *start) {
    static struct thread *pending[MAX_LIVE_THREADS];
    static uint64_t search;
    enum fate fate = FATE_OPEN;
    uint32_t count = 0;
    start->reached_in = ++search;
    if (waits_for_good(start)) pending[count++] = start;
    while (count > 0) {
        const struct thread *waiter = pending[--count];
        if (owners_has_ended(waiter)) return FATE_STUCK;
        EACH_LIVE(other) {
            if (!waits_for(waiter, other)) continue;
            if (other == start && waiter != start) return FATE_STUCK;
            // No program means a handler to wait for the code that it has interrupted.
            if (other == start && start->handling.signal) return FATE_STUCK;
            if (other == start) fate = FATE_AWAITS_ITSELF;
            if (other->reached_in != search && waits_for_good(other)) pending[count++] = other;
            other->reached_in = search;
        }
    }
    return fate;
}

void deadlock_note_wait(struct thread *thread) {
    enum fate fate = fate_of(thread);
    if (fate == FATE_OPEN ||
        (deadlock_suspect && deadlock_suspect != thread && fate <= fate_of(deadlock_suspect)))
        return;
    deadlock_suspect = thread;
    work_then = work_done();
    idlings = idle_time = last_idle = 0;
}

void deadlock_note_end(const struct thread *thread) {
    if (deadlock_suspect == thread) deadlock_suspect = NULL;
    if (!owners_note_end(thread)) return;
    EACH_LIVE(waiter) deadlock_note_wait(waiter);
}

bool deadlock_exists(void) { return deadlock_suspect && fate_of(deadlock_suspect) != FATE_OPEN; }

void deadlock_check_at_step(struct thread *thread, bool has_switches_left) {
    bool is_due = work_done() - work_then > WORK_BEFORE_REPORT && !has_switches_left;
    if (!is_due && thread->step.kind != STEP_EXIT) return;
    work_then = work_done();
    if (fate_of(deadlock_suspect) == FATE_STUCK) failure_report_stuck(FAILURE_PARTIAL_DEADLOCK);
}

static bool has_idled_enough(void) {
    enum { WORK_OF_A_HEARTBEAT = 100000 };
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (last_idle && work_done() - last_idle_work < WORK_OF_A_HEARTBEAT)
        idle_time += now - last_idle;
    last_idle = now;
    last_idle_work = work_done();
    return ++idlings > IDLINGS_FOR_OWN_LOCK || idle_time > TIME_FOR_OWN_LOCK;
}

void deadlock_check_at_idle(void) {
    enum fate fate = deadlock_suspect ? fate_of(deadlock_suspect) : FATE_OPEN;
    if (fate == FATE_STUCK || (fate == FATE_AWAITS_ITSELF && has_idled_enough()))
        failure_report_stuck(FAILURE_PARTIAL_DEADLOCK);
}

bool deadlock_is_total(void) {
    EACH_LIVE(thread) if (!waits_for_lock_or_end(thread)) return false;
    return !threads_unknown();
}
