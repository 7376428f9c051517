// Read-write locks and spin locks, modelled as mutexes are.
#include "core/memory.h"
#include "core/record.h"
#include "libc/mutexes.h"
#include "libc/real.h"
#include "libc/waiting.h"

static int try_rwlock(pthread_rwlock_t *lock, enum event_kind kind) {
    return kind == STEP_LOCK ? REAL(pthread_rwlock_trywrlock)(lock)
                             : REAL(pthread_rwlock_tryrdlock)(lock);
}

static int lock_for_real(pthread_rwlock_t *lock, enum event_kind kind, clockid_t clock,
                         const struct timespec *time) {
    if (kind == STEP_LOCK)
        return time ? REAL(pthread_rwlock_clockwrlock)(lock, clock, time)
                    : REAL(pthread_rwlock_wrlock)(lock);
    return time ? REAL(pthread_rwlock_clockrdlock)(lock, clock, time)
                : REAL(pthread_rwlock_rdlock)(lock);
}

static int lock_rwlock(pthread_rwlock_t *lock, enum event_kind kind, clockid_t clock,
                       const struct timespec *time, uintptr_t pc) {
    struct thread *thread = enter_to_use(kind, lock, pc);
    if (!thread) return lock_for_real(lock, kind, clock, time);
    struct wait wait = {
        .object = lock, .deadline = deadline_at(clock, time), .outside = lock->__data.__shared};
    int error = lock->__data.__cur_writer == thread->tid ? EDEADLK : try_rwlock(lock, kind);
    for (; error == EBUSY; wait.starving = true) {
        bool timed_out = wait_to_retry(thread, wait, 0) == WAIT_TIMED_OUT;
        access_guard(thread);
        error = timed_out ? ETIMEDOUT : try_rwlock(lock, kind);
    }
    return lock_leave(thread, error);
}

static int after_unlock(struct thread *thread, const volatile void *lock, int error) {
    if (!thread) return error;
    record_step(thread, 0);
    lock_released(thread, lock);
    scheduler_step_done(thread);
    probe_leave(thread);
    return error;
}

#define RWLOCK_CALLS(mode, kind)                                                                   \
    EXPORT int pthread_rwlock_##mode(pthread_rwlock_t *lock) {                                     \
        return lock_rwlock(lock, kind, CLOCK_REALTIME, NULL, CALLER);                              \
    }                                                                                              \
    EXPORT int pthread_rwlock_timed##mode(pthread_rwlock_t *lock, const struct timespec *time) {   \
        return lock_rwlock(lock, kind, CLOCK_REALTIME, time, CALLER);                              \
    }                                                                                              \
    EXPORT int pthread_rwlock_clock##mode(pthread_rwlock_t *lock, clockid_t clock,                 \
                                          const struct timespec *time) {                           \
        return lock_rwlock(lock, kind, clock, time, CALLER);                                       \
    }                                                                                              \
    EXPORT int pthread_rwlock_try##mode(pthread_rwlock_t *lock) {                                  \
        struct thread *thread = enter_to_use(kind, lock, CALLER);                                  \
        return lock_leave(thread, try_rwlock(lock, kind));                                         \
    }

RWLOCK_CALLS(rdlock, STEP_READ_LOCK)
RWLOCK_CALLS(wrlock, STEP_LOCK)

EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_UNLOCK, lock, CALLER);
    return after_unlock(thread, lock, REAL(pthread_rwlock_unlock)(lock));
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_LOCK, lock, CALLER);
    if (!thread) return REAL(pthread_spin_lock)(lock);
    struct wait wait = {.object = lock, .deadline = NEVER};
    for (; REAL(pthread_spin_trylock)(lock) == EBUSY; wait.starving = true) {
        wait.outside = memory_may_be_shared((uintptr_t)lock);
        wait_to_retry(thread, wait, 0);
    }
    return lock_leave(thread, 0);
}

EXPORT int pthread_spin_trylock(pthread_spinlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_LOCK, lock, CALLER);
    return lock_leave(thread, REAL(pthread_spin_trylock)(lock));
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_UNLOCK, lock, CALLER);
    return after_unlock(thread, lock, REAL(pthread_spin_unlock)(lock));
}
