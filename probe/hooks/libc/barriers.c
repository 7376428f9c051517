// Barriers. A real one is used only where another process may share it.
#include "base/real.h"
#include "hooks/libc/lifetimes.h"
#include "hooks/libc/waiting.h"

#include <limits.h>

static unsigned arrivals_at(const void *barrier) {
    unsigned count = 0;
    EACH_LIVE(thread) count += thread->barrier == barrier;
    return count;
}

static void await_opening(struct thread *thread, const void *barrier) {
    wait_block(thread, (struct wait){.object = barrier, .deadline = NEVER}, 0);
}

// glibc destroys a barrier only once its round is complete.
EXPORT int pthread_barrier_destroy(pthread_barrier_t *barrier) {
    struct thread *thread = enter_to_destroy(barrier, sizeof *barrier, CALLER);
    while (thread && arrivals_at(barrier)) await_opening(thread, barrier);
    if (thread) probe_leave(thread);
    return REAL(pthread_barrier_destroy)(barrier);
}

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    bool is_modelled = controlled && !is_shared_with_processes(barrier, BARRIER_SHARED);
    struct thread *thread = is_modelled ? enter_to_use(STEP_SYNC, barrier, CALLER) : NULL;
    if (!thread) return REAL(pthread_barrier_wait)(barrier);
    record_step(thread, 0);
    scheduler_step_done(thread);
    thread->barrier = barrier;
    bool is_last = arrivals_at(barrier) == barrier_size(barrier);
    if (is_last) {
        EACH_LIVE(other) if (other->barrier == barrier) other->barrier = NULL;
        wake_waiters(barrier, INT_MAX);
    } else {
        while (thread->barrier) await_opening(thread, barrier);
        record_aside(thread, STEP_SYNC, barrier, CALLER);
    }
    probe_leave(thread);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
