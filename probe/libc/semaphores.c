// Semaphores and barriers.
#include "core/record.h"
#include "libc/real.h"
#include "libc/waiting.h"

#include <limits.h>
#include <semaphore.h>

// glibc's layouts, from its internaltypes.h.
struct semaphore {
    uint64_t value;
    int is_shared;
};

struct barrier {
    unsigned arrived, round, count;
    int is_shared;
};

static void finish(struct thread *thread, enum sync_role role, enum wait_result result) {
    record_step(thread, role);
    scheduler_step_done(thread);
    leave_after(thread, result);
}

static int take(struct thread *thread, sem_t *semaphore, uint64_t deadline) {
    struct wait wait = {.object = semaphore,
                        .deadline = deadline,
                        .outside = ((const struct semaphore *)semaphore)->is_shared};
    unsigned flags = WAIT_CANCELLABLE | (deadline == NEVER ? WAIT_RESTARTABLE : WAIT_INTERRUPTIBLE);
    enum wait_result result = WAIT_WOKEN;
    for (; result == WAIT_WOKEN && REAL(sem_trywait)(semaphore) < 0; wait.starving = true) {
        result = wait_to_retry(thread, wait, flags);
        access_guard(thread);
    }
    finish(thread, SYNC_WAITS, result);
    return result == WAIT_WOKEN ? 0 : fail_with(result == WAIT_TIMED_OUT ? ETIMEDOUT : EINTR);
}

EXPORT int sem_wait(sem_t *semaphore) {
    pthread_testcancel();
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    return thread ? take(thread, semaphore, NEVER) : REAL(sem_wait)(semaphore);
}

static int take_until(sem_t *semaphore, clockid_t clock, const struct timespec *time,
                      uintptr_t pc) {
    struct thread *thread = is_valid_time(time) ? enter_to_use(STEP_SYNC, semaphore, pc) : NULL;
    if (!thread) return REAL(sem_clockwait)(semaphore, clock, time);
    return take(thread, semaphore, deadline_at(clock, time));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    return take_until(semaphore, CLOCK_REALTIME, time, CALLER);
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    return take_until(semaphore, clock, time, CALLER);
}

EXPORT int sem_trywait(sem_t *semaphore) {
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    if (thread) finish(thread, SYNC_OTHER, WAIT_WOKEN);
    return REAL(sem_trywait)(semaphore);
}

EXPORT int sem_post(sem_t *semaphore) {
    struct thread *thread = enter_to_use(STEP_SYNC, semaphore, CALLER);
    if (!thread) return REAL(sem_post)(semaphore);
    int error = REAL(sem_post)(semaphore) < 0 ? errno : 0;
    scheduler_wake(semaphore, INT_MAX);
    finish(thread, SYNC_WAKES, WAIT_WOKEN);
    return error ? fail_with(error) : 0;
}

EXPORT int pthread_barrier_wait(pthread_barrier_t *real_barrier) {
    struct barrier *barrier = (struct barrier *)real_barrier;
    struct thread *thread = barrier->is_shared ? NULL : enter_to_use(STEP_SYNC, barrier, CALLER);
    if (!thread) return REAL(pthread_barrier_wait)(real_barrier);
    record_step(thread, 0);
    scheduler_step_done(thread);
    bool is_last = ++barrier->arrived == barrier->count;
    if (is_last) {
        barrier->arrived = 0;
        scheduler_wake(barrier, INT_MAX);
    } else {
        scheduler_wait(thread, (struct wait){.object = barrier, .deadline = NEVER}, 0);
        record_aside(thread, STEP_SYNC, barrier, CALLER);
    }
    probe_leave(thread);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
