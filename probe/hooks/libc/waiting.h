// What the calls that can block have in common.
#pragma once

#include "base/libc_layouts.h"
#include "detect/recorder.h"
#include "hooks/libc/cancellation.h"
#include "ipc/clock.h"
#include "sched/access.h"
#include "sched/footprints.h"
#include "sched/scheduler.h"
#include "sched/shared_waits.h"
#include "sched/turn.h"
#include "sched/waits.h"
#include "state/memory.h"

#include <errno.h>
#include <threads.h>

// How often a wait looks again at an object that a process outside the run can change.
#define SHARED_OBJECT_PERIOD MILLISECOND

// Whether the object has the attribute that lets other processes use it, and lies where they can.
static inline bool is_shared_with_processes(const volatile void *object, enum attribute sharing) {
    return has_attribute(object, sharing) && memory_may_be_shared((uintptr_t)object);
}

// The clocks that a wait on a lock, condition, semaphore or thread may be timed by.
static inline bool is_waiting_clock(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

// What the kernel takes for a length of time.
static inline bool is_valid_length(const struct timespec *length) {
    return length->tv_sec >= 0 && is_valid_time(length);
}

static inline uint64_t from_timeval(struct timeval time) {
    return to_nanoseconds((struct timespec){time.tv_sec, time.tv_usec * (long)MICROSECOND});
}

// With this deadline, glibc's own call says all that it would, short of waiting.
#define LONG_AGO (&(const struct timespec){0, 0})

// Enters the probe and schedules an operation on an object; null if not under control.
static inline struct thread *enter_for(enum event_kind kind, const volatile void *object,
                                       uintptr_t pc) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return NULL;
    scheduler_operation(thread, kind, object, pc);
    access_guard(thread);
    return thread;
}

// The same for a lock, condition, semaphore or barrier.
static inline struct thread *enter_to_use(enum event_kind kind, const volatile void *object,
                                          uintptr_t pc) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return NULL;
    scheduler_use(thread, kind, object, pc);
    access_guard(thread);
    return thread;
}

// WAIT_WOKEN means only that the caller should try again.
static inline enum wait_result wait_to_retry(struct thread *thread, struct wait wait,
                                             unsigned flags) {
    uint64_t deadline = wait.deadline;
    // It is the kernel that frees a robust mutex whose owner has ended.
    wait.is_shared = wait.outside && shared_waits_cover(wait.object) &&
                     !(wait.mutex && has_attribute(wait.mutex, MUTEX_ROBUST));
    wait.outside &= !wait.is_shared;
    if (wait.outside) wait.deadline = MIN(deadline, deadline_after(SHARED_OBJECT_PERIOD));
    enum wait_result result = wait_block(thread, wait, flags);
    return result == WAIT_TIMED_OUT && clock_now() < deadline ? WAIT_WOKEN : result;
}

// Does not return if the wait was cancelled: that unwinds the stack, so it happens outside.
static inline void leave_after(struct thread *thread, enum wait_result result) {
    probe_leave(thread);
    if (result == WAIT_CANCELLED) pthread_testcancel();
}

// Records the step as taken, and leaves the probe.
static inline void leave_step(struct thread *thread, enum sync_role role, enum wait_result result) {
    record_step(thread, role);
    scheduler_step_done(thread);
    leave_after(thread, result);
}

// Runs the handlers of the signals that came while the thread's step was pending.
static inline void take_deferred_signals(struct thread *thread) {
    struct step step = thread->step;
    while (thread->deferred_count > 0) {
        probe_leave(thread);
        probe_enter();
    }
    thread->step = step;
}

// After a wait that the kernel has timed, the virtual clock must show that its time has come.
static inline void catch_up_with(struct thread *thread, uint64_t deadline) {
    while (clock_now() < deadline) wait_block(thread, (struct wait){.deadline = deadline}, 0);
}

static inline int fail_with(int error) {
    errno = error;
    return -1;
}

// The types of <threads.h> are the POSIX ones under other names, but its results differ.
static inline int c11_status_of(int error) {
    switch (error) {
    case 0:
        return thrd_success;
    case EBUSY:
        return thrd_busy;
    case ETIMEDOUT:
        return thrd_timedout;
    case ENOMEM:
        return thrd_nomem;
    default:
        return thrd_error;
    }
}
