// Condition variables. A real one is used only where a process may share it that is not under
// control.
#include "base/real.h"
#include "hooks/libc/lifetimes.h"
#include "hooks/libc/mutexes.h"
#include "hooks/libc/waiting.h"
#include "sched/wake_ups.h"
#include "state/shared_memory.h"

#include <limits.h>

static unsigned destroyers;

static int wait_for_real(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                         const struct timespec *time) {
    struct timespec deadline = {LONG_MAX, 0};
    if (time) deadline = controlled ? real_deadline(clock, time) : *time;
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &deadline);
}

struct kernel_wait {
    pthread_mutex_t *mutex;
    uint64_t deadline;
    uintptr_t pc;
    int error;
};

static void return_from_kernel(void *record) {
    const struct kernel_wait *wait = record;
    struct thread *thread = probe_enter();
    if (!thread) return;
    if (wait->error == ETIMEDOUT) catch_up_with(thread, wait->deadline);
    scheduler_use(thread, STEP_LOCK, wait->mutex, wait->pc);
    lock_leave(thread, wait->error == ETIMEDOUT ? 0 : wait->error);
}

// Another process can wake only a real waiter. The model is told what glibc does with the mutex.
static int wait_in_kernel(struct thread *thread, pthread_cond_t *condition, pthread_mutex_t *mutex,
                          clockid_t clock, const struct timespec *time) {
    struct kernel_wait wait = {mutex, deadline_at(clock, time), thread->step.pc, 0};
    record_step(thread, SYNC_OTHER);
    scheduler_step_done(thread);
    take_deferred_signals(thread);
    record_aside(thread, STEP_UNLOCK, mutex, wait.pc);
    lock_released(thread, mutex);
    probe_leave(thread);
    pthread_cleanup_push(return_from_kernel, &wait);
    wait.error = wait_for_real(condition, mutex, clock, time);
    pthread_cleanup_pop(true);
    return wait.error;
}

static bool is_shared_in_model(const pthread_cond_t *condition) {
    return is_anonymous(shared_object_at((uintptr_t)condition)) && shared_waits_cover(condition) &&
           has_attribute(condition, CONDITION_SHARED);
}

static int wait_in_model(struct thread *thread, pthread_cond_t *condition, pthread_mutex_t *mutex,
                         uint64_t deadline) {
    uintptr_t pc = thread->step.pc;
    mutex_check_unlock(thread, mutex);
    enum wake_up wake_up = choose_wake_up(thread);
    record_step(thread, SYNC_AWAITS_WAKE_UP);
    scheduler_step_done(thread);
    enum wait_result result = WAIT_WOKEN;
    int error = REAL(pthread_mutex_unlock)(mutex);
    if (!error) {
        record_aside(thread, STEP_UNLOCK, mutex, pc);
        lock_released(thread, mutex);
        thread->mutex_to_retake = mutex;
        struct wait wait = {.object = condition,
                            .deadline = deadline,
                            .is_ahead = wake_up == WAKE_FIRST,
                            .is_shared = is_shared_in_model(condition),
                            .needs_wake = true};
        if (wake_up != WAKE_SPURIOUSLY) result = wait_block(thread, wait, WAIT_CANCELLABLE);
        if (destroyers) wake_waiters(&destroyers, INT_MAX);
        record_aside(thread, STEP_SYNC, condition, pc);
        footprint_intend(mutex, INTENT_WAIT, NULL);
        scheduler_use(thread, STEP_LOCK, mutex, pc);
        access_guard(thread);
        error = mutex_acquire(thread, mutex, NEVER);
        thread->mutex_to_retake = NULL;
    }
    leave_after(thread, result);
    return !error && result == WAIT_TIMED_OUT ? ETIMEDOUT : error;
}

// A null time means no limit.
static int wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                              const struct timespec *time, uintptr_t pc) {
    if (!is_waiting_clock(clock) || (time && !is_valid_time(time))) return EINVAL;
    cancellation_point();
    footprint_intend(condition, INTENT_NONE, mutex);
    struct thread *thread = controlled ? enter_to_use(STEP_SYNC, condition, pc) : NULL;
    if (!thread) return wait_for_real(condition, mutex, clock, time);
    // Cleanup handlers find the mutex locked, even if cancellation is asynchronous.
    int type = PTHREAD_CANCEL_DEFERRED;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    int error =
        is_shared_with_processes(condition, CONDITION_SHARED) && !is_shared_in_model(condition)
            ? wait_in_kernel(thread, condition, mutex, clock, time)
            : wait_in_model(thread, condition, mutex, deadline_at(clock, time));
    if (type != PTHREAD_CANCEL_DEFERRED) pthread_setcanceltype(type, NULL);
    return error;
}

static int wake_condition(pthread_cond_t *condition, int most, uintptr_t pc) {
    struct thread *thread = enter_to_use(STEP_SYNC, condition, pc);
    int error =
        most == 1 ? REAL(pthread_cond_signal)(condition) : REAL(pthread_cond_broadcast)(condition);
    if (!thread) return error;
    wake_waiters(condition, most);
    leave_step(thread, most == 1 ? SYNC_WAKES_ONE : SYNC_WAKES, WAIT_WOKEN);
    return error;
}

// glibc destroys a condition only once nobody waits on it.
static void before_destroying(const void *condition, uintptr_t pc) {
    struct thread *thread = enter_to_destroy(condition, sizeof(pthread_cond_t), pc);
    if (!thread) return;
    destroyers++;
    while (waiters_on(condition))
        wait_block(thread, (struct wait){.object = &destroyers, .deadline = NEVER}, 0);
    destroyers--;
    probe_leave(thread);
}

EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_for_condition(condition, mutex, CLOCK_MONOTONIC, NULL, CALLER);
}

EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *time) {
    if (!controlled) return REAL(pthread_cond_timedwait)(condition, mutex, time);
    bool is_monotonic = has_attribute(condition, CONDITION_MONOTONIC);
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

EXPORT int pthread_cond_destroy(pthread_cond_t *condition) {
    before_destroying(condition, CALLER);
    return REAL(pthread_cond_destroy)(condition);
}

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return c11_status_of(wait_for_condition((pthread_cond_t *)condition, (pthread_mutex_t *)mutex,
                                            CLOCK_REALTIME, NULL, CALLER));
}

EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time) {
    return c11_status_of(wait_for_condition((pthread_cond_t *)condition, (pthread_mutex_t *)mutex,
                                            CLOCK_REALTIME, time, CALLER));
}

EXPORT int cnd_signal(cnd_t *condition) {
    return c11_status_of(wake_condition((pthread_cond_t *)condition, 1, CALLER));
}

EXPORT int cnd_broadcast(cnd_t *condition) {
    return c11_status_of(wake_condition((pthread_cond_t *)condition, INT_MAX, CALLER));
}

EXPORT void cnd_destroy(cnd_t *condition) {
    before_destroying(condition, CALLER);
    REAL(cnd_destroy)(condition);
}
