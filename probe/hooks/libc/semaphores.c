// Semaphores. The real ones keep the count, and only the waiting is modelled.
#include "base/real.h"
#include "hooks/libc/waiting.h"

#include <limits.h>
#include <semaphore.h>

static int take(struct thread *thread, sem_t *semaphore, uint64_t deadline, unsigned flags) {
    struct wait wait = {.object = semaphore,
                        .deadline = deadline,
                        .outside = is_shared_with_processes(semaphore, SEMAPHORE_SHARED)};
    enum wait_result result = WAIT_WOKEN;
    for (; result == WAIT_WOKEN && REAL(sem_trywait)(semaphore) < 0; wait.starving = true) {
        result = wait_to_retry(thread, wait, flags | WAIT_CANCELLABLE);
        access_guard(thread);
    }
    leave_step(thread, SYNC_WAITS, result);
    return result == WAIT_WOKEN ? 0 : fail_with(result == WAIT_TIMED_OUT ? ETIMEDOUT : EINTR);
}

EXPORT int sem_wait(sem_t *semaphore) {
    pthread_testcancel();
    cancellation_point();
    footprint_intend(semaphore, INTENT_WAIT, NULL);
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    return thread ? take(thread, semaphore, NEVER, WAIT_RESTARTABLE) : REAL(sem_wait)(semaphore);
}

static int take_until(sem_t *semaphore, clockid_t clock, const struct timespec *time,
                      uintptr_t pc) {
    bool is_valid = is_waiting_clock(clock) && is_valid_time(time);
    if (is_valid) cancellation_point();
    struct thread *thread = is_valid ? enter_to_use(STEP_SYNC, semaphore, pc) : NULL;
    if (!thread) return REAL(sem_clockwait)(semaphore, clock, time);
    return take(thread, semaphore, deadline_at(clock, time), WAIT_INTERRUPTIBLE);
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    // Unlike this one, sem_clockwait is no cancellation point in glibc unless it waits.
    if (!controlled) return REAL(sem_timedwait)(semaphore, time);
    return take_until(semaphore, CLOCK_REALTIME, time, CALLER);
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    return take_until(semaphore, clock, time, CALLER);
}

EXPORT int sem_trywait(sem_t *semaphore) {
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    if (thread) leave_step(thread, SYNC_OTHER, WAIT_WOKEN);
    return REAL(sem_trywait)(semaphore);
}

EXPORT int sem_post(sem_t *semaphore) {
    footprint_intend(semaphore, INTENT_POST, NULL);
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    if (!thread) return REAL(sem_post)(semaphore);
    int error = REAL(sem_post)(semaphore) < 0 ? errno : 0;
    wake_waiters(semaphore, INT_MAX);
    leave_step(thread, SYNC_WAKES, WAIT_WOKEN);
    return error ? fail_with(error) : 0;
}
