#include "hooks/libc/c11_threads.h"

#include "hooks/libc/conditions.h"
#include "hooks/libc/mutexes.h"
#include "hooks/libc/threads.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <threads.h>

int c11_status_of(int error) {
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

EXPORT int thrd_join(thrd_t handle, int *result) {
    void *returned = NULL;
    int error = join_thread(handle, &returned, CALLER);
    if (!error && result) *result = (int)(uintptr_t)returned;
    return c11_status_of(error);
}

EXPORT void thrd_exit(int result) { pthread_exit((void *)(uintptr_t)result); }

EXPORT int thrd_sleep(const struct timespec *length, struct timespec *left) {
    if (nanosleep(length, left) == 0) return 0;
    return errno == EINTR ? -1 : -2;
}

EXPORT void thrd_yield(void) { sched_yield(); }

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
