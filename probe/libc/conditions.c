#include "libc/conditions.h"

#include "core/record.h"
#include "libc/mutexes.h"
#include "libc/real.h"
#include "libc/waiting.h"

#include <limits.h>

// Bits of __wrefs, from glibc's pthread_cond_common.c.
enum { CONDITION_SHARED = 1, CONDITION_MONOTONIC = 2 };

static unsigned destroyers;

static int wait_for_real(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                         const struct timespec *time) {
    struct timespec deadline = {LONG_MAX, 0};
    if (time) deadline = controlled ? real_deadline(clock, time) : *time;
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &deadline);
}

int wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                       const struct timespec *time, uintptr_t pc) {
    if (time && !is_valid_time(time)) return EINVAL;
    bool is_shared = condition->__data.__wrefs & CONDITION_SHARED;
    struct thread *thread = is_shared ? NULL : enter_to_use(STEP_SYNC, condition, pc);
    if (!thread) return wait_for_real(condition, mutex, clock, time);
    enum sync_role role = scheduler_choose_waking(thread);
    record_step(thread, role);
    scheduler_step_done(thread);
    enum wait_result result = WAIT_WOKEN;
    int error = REAL(pthread_mutex_unlock)(mutex);
    if (!error) {
        record_aside(thread, STEP_UNLOCK, mutex, pc);
        lock_released(thread, mutex);
        struct wait wait = {.object = condition,
                            .deadline = deadline_at(clock, time),
                            .is_ahead = role == SYNC_WAITS_AHEAD};
        if (role != SYNC_WAITS_IN_VAIN) result = scheduler_wait(thread, wait, WAIT_CANCELLABLE);
        if (destroyers) scheduler_wake(&destroyers, INT_MAX);
        record_aside(thread, STEP_SYNC, condition, pc);
        scheduler_use(thread, STEP_LOCK, mutex, pc);
        access_guard(thread);
        error = mutex_acquire(thread, mutex, NEVER);
    }
    leave_after(thread, result);
    return !error && result == WAIT_TIMED_OUT ? ETIMEDOUT : error;
}

int wake_condition(pthread_cond_t *condition, int most, uintptr_t pc) {
    struct thread *thread = enter_to_use(STEP_SYNC, condition, pc);
    int error =
        most == 1 ? REAL(pthread_cond_signal)(condition) : REAL(pthread_cond_broadcast)(condition);
    if (!thread) return error;
    scheduler_wake(condition, most);
    record_step(thread, most == 1 ? SYNC_WAKES_ONE : SYNC_WAKES);
    scheduler_step_done(thread);
    probe_leave(thread);
    return error;
}

void outwait_waiters(struct thread *thread, const void *condition) {
    destroyers++;
    while (scheduler_has_waiter(condition))
        scheduler_wait(thread, (struct wait){.object = &destroyers, .deadline = NEVER}, 0);
    destroyers--;
}

EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_for_condition(condition, mutex, CLOCK_MONOTONIC, NULL, CALLER);
}

EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *time) {
    bool is_monotonic = condition->__data.__wrefs & CONDITION_MONOTONIC;
    return wait_for_condition(condition, mutex, is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME,
                              time, CALLER);
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *time) {
    return wait_for_condition(condition, mutex, clock, time, CALLER);
}

EXPORT int pthread_cond_signal(pthread_cond_t *condition) {
    return wake_condition(condition, 1, CALLER);
}

EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) {
    return wake_condition(condition, INT_MAX, CALLER);
}
