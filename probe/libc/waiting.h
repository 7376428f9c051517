// What the calls that can block have in common.
#pragma once

#include "core/access.h"
#include "core/clock.h"
#include "core/scheduler.h"
#include "core/turn.h"

#include <errno.h>

// How often a wait looks again at an object that another process can change.
#define SHARED_OBJECT_PERIOD MILLISECOND

// Enters the probe and stands before an operation on an object; null if not under control.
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
    if (wait.outside) wait.deadline = MIN(deadline, deadline_after(SHARED_OBJECT_PERIOD));
    enum wait_result result = scheduler_wait(thread, wait, flags);
    return result == WAIT_TIMED_OUT && clock_now() < deadline ? WAIT_WOKEN : result;
}

// Does not return if the wait was cancelled: that unwinds the stack, so it happens outside.
static inline void leave_after(struct thread *thread, enum wait_result result) {
    probe_leave(thread);
    if (result == WAIT_CANCELLED) pthread_testcancel();
}

static inline int fail_with(int error) {
    errno = error;
    return -1;
}
