#include "hooks/libc/mutexes.h"

#include "base/real.h"
#include "detect/failure.h"
#include "hooks/libc/timer_calls.h"
#include "hooks/libc/waiting.h"
#include "ipc/processes.h"
#include "sched/replay.h"
#include "state/lock_owners.h"

#include <limits.h>

enum { CROWD = 32 };

static int lock_finish(struct thread *thread, int error) {
    if (!error || error == EOWNERDEAD) {
        owners_acquire(thread);
        record_step(thread, 0);
    } else {
        record_refusal(thread);
    }
    scheduler_step_done(thread);
    return error;
}

int lock_leave(struct thread *thread, int error) {
    if (!thread) return error;
    lock_finish(thread, error);
    probe_leave(thread);
    return error;
}

void lock_released(struct thread *thread, const volatile void *lock) {
    owners_release(thread, lock);
    wake_waiters(lock, INT_MAX);
}

// Each process may have the lock at another address, but at the same place in a page.
static uint64_t bit_of(const volatile void *lock) {
    return 1ULL << scramble((uintptr_t)lock % 4096) % 64;
}

enum wait_result await_lock(struct thread *thread, struct wait wait) {
    if (wait.outside && processes_are_several())
        channel->awaited_shared_locks |= bit_of(wait.object);
    // The alarm's handler may leave the call, so until then the thread is in no deadlock.
    uint64_t deadline = wait.deadline, alarm = own_alarm_deadline();
    wait.deadline = MIN(deadline, alarm);
    enum wait_result result = wait_to_retry(thread, wait, 0);
    return alarm < deadline ? WAIT_WOKEN : result;
}

// A waiter in another process only polls. A thread that takes the lock in a loop could hold it at
// each of those times, so it waits for the next.
static void let_other_processes_try(struct thread *thread, const volatile void *lock) {
    if (LIKELY(!channel->awaited_shared_locks) || !(channel->awaited_shared_locks & bit_of(lock)) ||
        !memory_may_be_shared((uintptr_t)lock))
        return;
    channel->awaited_shared_locks &= ~bit_of(lock);
    wait_block(thread, (struct wait){.deadline = deadline_after(SHARED_OBJECT_PERIOD)}, 0);
}

int unlock_leave(struct thread *thread, const volatile void *lock, int error) {
    if (!thread) return error;
    if (!error) {
        record_step(thread, 0);
        lock_released(thread, lock);
    }
    scheduler_step_done(thread);
    let_other_processes_try(thread, lock);
    probe_leave(thread);
    return error;
}

static bool will_retry(const struct thread *thread, const pthread_mutex_t *mutex) {
    return thread->wait.object == mutex && thread->wait.woken && thread->wait.deadline == NEVER;
}

// Each release wakes all waiters, so that any can win. In a crowd, all the losers would then get a
// turn only to wait again. The longest waiter still does, which keeps it from starving.
static void leave_losers_waiting(const pthread_mutex_t *mutex) {
    if (live_count <= CROWD || replay_is_playing()) return;
    struct thread *longest = NULL;
    EACH_LIVE(thread) {
        if (!will_retry(thread, mutex)) continue;
        thread->wait.woken = false;
        if (!longest || thread->wait.ticket < longest->wait.ticket) longest = thread;
    }
    if (longest) longest->wait.woken = true;
}

// The static initialisers make the place of the type, and its values, part of the ABI.
static int type_of(const pthread_mutex_t *mutex) {
    return mutex->__data.__kind & (PTHREAD_MUTEX_RECURSIVE | PTHREAD_MUTEX_ERRORCHECK);
}

static bool checks_errors(const pthread_mutex_t *mutex) {
    return type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK;
}

// Where POSIX has the call fail with EPERM, a program may count on that. The child of a fork holds
// what the forking thread held.
void mutex_check_unlock(struct thread *thread, const pthread_mutex_t *mutex) {
    pid_t owner = mutex_owner(mutex);
    if (LIKELY(owner == thread->tid) || thread->step.ignored || checks_errors(mutex) ||
        type_of(mutex) == PTHREAD_MUTEX_RECURSIVE || has_attribute(mutex, MUTEX_ROBUST) ||
        owners_may_hold(thread, mutex))
        return;
    bool is_inherited = owner && thread->is_first && processes_is_child() && !owner_numbered(owner);
    if (!is_inherited)
        failure_note_misuse(thread, owner ? FAILURE_FOREIGN_UNLOCK : FAILURE_NEEDLESS_UNLOCK);
}

// What pthread_mutex_lock would return, or EBUSY where it would wait. glibc's trylock does not say
// EDEADLK, and leaves a robust mutex locked when it says ENOTRECOVERABLE.
static int attempt(pthread_mutex_t *mutex) {
    if (!has_attribute(mutex, MUTEX_ROBUST)) {
        int error = REAL(pthread_mutex_trylock)(mutex);
        if (error != EBUSY || !checks_errors(mutex)) return error;
    }
    int error = REAL(pthread_mutex_timedlock)(mutex, LONG_AGO);
    return error == ETIMEDOUT ? EBUSY : error;
}

int mutex_acquire(struct thread *thread, pthread_mutex_t *mutex, uint64_t deadline) {
    int error = attempt(mutex);
    for (bool starving = false; error == EBUSY; starving = true) {
        struct wait wait = {.object = mutex,
                            .mutex = mutex,
                            .deadline = deadline,
                            .outside = has_attribute(mutex, MUTEX_ROBUST) ||
                                       is_shared_with_processes(mutex, MUTEX_SHARED),
                            .starving = starving};
        if (await_lock(thread, wait) == WAIT_TIMED_OUT) return lock_finish(thread, ETIMEDOUT);
        access_guard(thread);
        error = attempt(mutex);
    }
    if (!error) leave_losers_waiting(mutex);
    return lock_finish(thread, error);
}

// A null time means no limit.
static int lock_mutex(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time,
                      uintptr_t pc) {
    if (!time) footprint_intend(mutex, INTENT_WAIT, NULL);
    struct thread *thread = is_waiting_clock(clock) ? enter_to_use(STEP_LOCK, mutex, pc) : NULL;
    if (!thread)
        return time ? REAL(pthread_mutex_clocklock)(mutex, clock, time)
                    : REAL(pthread_mutex_lock)(mutex);
    // A time is checked only if there is a need to wait.
    if (time && !is_valid_time(time)) {
        int error = attempt(mutex);
        return lock_leave(thread, error == EBUSY ? EINVAL : error);
    }
    int error = mutex_acquire(thread, mutex, deadline_at(clock, time));
    probe_leave(thread);
    return error;
}

static int try_mutex(pthread_mutex_t *mutex, uintptr_t pc) {
    struct thread *thread = enter_to_use(STEP_LOCK, mutex, pc);
    return lock_leave(thread, REAL(pthread_mutex_trylock)(mutex));
}

static int unlock_mutex(pthread_mutex_t *mutex, uintptr_t pc) {
    struct thread *thread = enter_to_use(STEP_UNLOCK, mutex, pc);
    if (thread) mutex_check_unlock(thread, mutex);
    return unlock_leave(thread, mutex, REAL(pthread_mutex_unlock)(mutex));
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return lock_mutex(mutex, CLOCK_REALTIME, NULL, CALLER);
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
    return lock_mutex(mutex, CLOCK_REALTIME, time, CALLER);
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *time) {
    return lock_mutex(mutex, clock, time, CALLER);
}

EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex) { return try_mutex(mutex, CALLER); }

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex) { return unlock_mutex(mutex, CALLER); }

EXPORT int mtx_lock(mtx_t *mutex) {
    return c11_status_of(lock_mutex((pthread_mutex_t *)mutex, CLOCK_REALTIME, NULL, CALLER));
}

EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
    return c11_status_of(lock_mutex((pthread_mutex_t *)mutex, CLOCK_REALTIME, time, CALLER));
}

EXPORT int mtx_trylock(mtx_t *mutex) {
    return c11_status_of(try_mutex((pthread_mutex_t *)mutex, CALLER));
}

EXPORT int mtx_unlock(mtx_t *mutex) {
    return c11_status_of(unlock_mutex((pthread_mutex_t *)mutex, CALLER));
}
