// Read-write locks and spin locks, modelled as mutexes are.
#include "base/real.h"
#include "hooks/libc/mutexes.h"
#include "hooks/libc/waiting.h"
#include "sched/systematic.h"

#include <limits.h>

static bool prefers_writers(const pthread_rwlock_t *lock) {
    return has_attribute(lock, RWLOCK_PREFERS_WRITERS);
}

// A writer that keeps this step out. The real lock does not know of it, as it waits in the model.
static const struct thread *writer_ahead(const pthread_rwlock_t *lock, enum event_kind kind) {
    if (kind != STEP_READ_LOCK || !prefers_writers(lock)) return NULL;
    const struct thread *found = NULL;
    EACH_LIVE(thread) {
        if (thread->wanted_to_write != lock) continue;
        if (!found || thread->wait.deadline > found->wait.deadline) found = thread;
    }
    return found;
}

static int try_rwlock(const struct thread *thread, pthread_rwlock_t *lock, enum event_kind kind) {
    if (thread && writer_ahead(lock, kind)) return EBUSY;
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

static bool is_written_by_caller(pthread_rwlock_t *lock) {
    int error = REAL(pthread_rwlock_timedrdlock)(lock, LONG_AGO);
    if (!error) REAL(pthread_rwlock_unlock)(lock);
    return error == EDEADLK;
}

// Only a writer that really waits keeps out the readers of other processes.
static int write_lock_in_kernel(struct thread *thread, pthread_rwlock_t *lock, clockid_t clock,
                                const struct timespec *time) {
    struct step step = thread->step;
    struct timespec real_time = time ? real_deadline(clock, time) : (struct timespec){0, 0};
    scheduler_step_done(thread);
    probe_leave(thread);
    int error = lock_for_real(lock, STEP_LOCK, clock, time ? &real_time : NULL);
    probe_enter();
    if (error == ETIMEDOUT) catch_up_with(thread, deadline_at(clock, time));
    thread->step = step;
    return error;
}

static int await_rwlock(struct thread *thread, pthread_rwlock_t *lock, enum event_kind kind,
                        uint64_t deadline) {
    struct wait wait = {.object = lock, .outside = is_shared_with_processes(lock, RWLOCK_SHARED)};
    bool keeps_readers_out = kind == STEP_LOCK && prefers_writers(lock);
    if (keeps_readers_out) thread->wanted_to_write = lock;
    int error = EBUSY;
    for (; error == EBUSY; wait.starving = true) {
        // Behind a writer that will give up, a reader is in no deadlock.
        const struct thread *writer = writer_ahead(lock, kind);
        uint64_t given_up = writer ? writer->wait.deadline : NEVER;
        wait.deadline = MIN(deadline, MAX(given_up, deadline_after(SHARED_OBJECT_PERIOD)));
        bool timed_out = await_lock(thread, wait) == WAIT_TIMED_OUT && deadline <= clock_now();
        access_guard(thread);
        error = timed_out ? ETIMEDOUT : try_rwlock(thread, lock, kind);
    }
    thread->wanted_to_write = NULL;
    if (error && keeps_readers_out) wake_waiters(lock, INT_MAX);
    return error;
}

static int lock_rwlock(pthread_rwlock_t *lock, enum event_kind kind, clockid_t clock,
                       const struct timespec *time, uintptr_t pc) {
    bool is_valid = !time || (is_waiting_clock(clock) && is_valid_time(time));
    // A writer that waits may keep readers out, and so has to be seen to wait.
    if (is_systematic && !time && !prefers_writers(lock)) footprint_intend(lock, INTENT_WAIT, NULL);
    struct thread *thread = is_valid ? enter_to_use(kind, lock, pc) : NULL;
    if (!thread) return lock_for_real(lock, kind, clock, time);
    int error = try_rwlock(thread, lock, kind);
    if (error != EBUSY) return lock_leave(thread, error);
    if (is_written_by_caller(lock)) return lock_leave(thread, EDEADLK);
    if (kind == STEP_LOCK && prefers_writers(lock) && is_shared_with_processes(lock, RWLOCK_SHARED))
        return lock_leave(thread, write_lock_in_kernel(thread, lock, clock, time));
    return lock_leave(thread, await_rwlock(thread, lock, kind, deadline_at(clock, time)));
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
        return lock_leave(thread, try_rwlock(thread, lock, kind));                                 \
    }

RWLOCK_CALLS(rdlock, STEP_READ_LOCK)
RWLOCK_CALLS(wrlock, STEP_LOCK)

EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_UNLOCK, lock, CALLER);
    return unlock_leave(thread, lock, REAL(pthread_rwlock_unlock)(lock));
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    footprint_intend(lock, INTENT_WAIT, NULL);
    struct thread *thread = enter_to_use(STEP_LOCK, lock, CALLER);
    if (!thread) return REAL(pthread_spin_lock)(lock);
    struct wait wait = {.object = lock, .deadline = NEVER};
    for (; REAL(pthread_spin_trylock)(lock) == EBUSY; wait.starving = true) {
        wait.outside = memory_may_be_shared((uintptr_t)lock);
        await_lock(thread, wait);
    }
    return lock_leave(thread, 0);
}

EXPORT int pthread_spin_trylock(pthread_spinlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_LOCK, lock, CALLER);
    return lock_leave(thread, REAL(pthread_spin_trylock)(lock));
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock) {
    struct thread *thread = enter_to_use(STEP_UNLOCK, lock, CALLER);
    return unlock_leave(thread, lock, REAL(pthread_spin_unlock)(lock));
}
