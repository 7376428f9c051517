#include "hooks/libc/threads.h"

#include "base/real.h"
#include "detect/stack_guard.h"
#include "hooks/libc/daemon_handoff.h"
#include "hooks/libc/preparation.h"
#include "hooks/libc/waiting.h"
#include "sched/admission.h"
#include "state/happens_before.h"
#include "state/modules.h"

#include <limits.h>

static pthread_key_t ending_key;

// Older versions of glibc take an invalid time for none.
static bool join_checks_time;

// A signal for the process must go to a thread that will still run its handler. This is the last
// round of destructors before the one in which the thread leaves the scheduler.
static void refuse_signals_at_end(void *round) {
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(ending_key, (char *)round + 1);
    } else if (controlled && live_count > 1) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    }
}

static void watch_for_end(void) { pthread_setspecific(ending_key, (void *)1); }

void thread_calls_prepare(void) {
    pthread_key_create(&ending_key, refuse_signals_at_end);
    join_checks_time =
        REAL(pthread_timedjoin_np)(pthread_self(), NULL, &(struct timespec){0, -1}) == EINVAL;
}

static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t size = 0;
    if (!attributes) pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    return size;
}

// glibc keeps the top of a given stack, and may subtract the size even where none was given.
static bool gives_stack(const pthread_attr_t *attributes) {
    void *bottom = NULL;
    size_t size = 0;
    if (attributes) pthread_attr_getstack(attributes, &bottom, &size);
    return bottom && (uintptr_t)bottom + size != 0;
}

// What a thread does from here on has no hook, and may be in a library that is being unloaded.
static void take_return_step(uintptr_t pc) {
    struct thread *thread = modules_can_be_unloaded() ? probe_enter() : NULL;
    if (!thread) return;
    scheduler_instant(thread, STEP_RETURN, NULL, pc);
    probe_leave(thread);
}

static void *run_thread(void *record) {
    struct thread *thread = record;
    thread_bind(thread, thread->stack_size);
    turn_watch_for_end(thread);
    watch_for_end();
    turn_await(thread);
    stacks_begin(thread, thread->stack_size);
    if (follows_orders) order_thread_begins(thread);
    // Stacks are reused, and so are the thread-local variables between the stack and the handle.
    record_fresh_memory(thread->stack_low, (uintptr_t)thread->handle - thread->stack_low);
    probe_leave(thread);
    void *result = thread->routine(thread->argument);
    take_return_step((uintptr_t)thread->routine + 1);
    return result;
}

int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, uintptr_t pc) {
    daemon_handoff_claim();
    struct thread *creator = enter_for(STEP_CREATE, NULL, pc);
    if (!creator) return REAL(pthread_create)(handle, attributes, routine, argument);
    struct thread *thread = thread_allocate();
    thread->routine = routine;
    thread->argument = argument;
    thread->blocked_faults = creator->blocked_faults;
    thread->stack_size = stack_size_of(attributes);
    thread->has_given_stack = gives_stack(attributes);
    int error = REAL(pthread_create)(handle, attributes, run_thread, thread);
    if (error) {
        thread_release(thread);
    } else {
        creator->step.address = thread->handle = *handle;
        admit_thread(thread, creator);
        record_step(creator, thread->index);
        scheduler_notice_change();
    }
    scheduler_step_done(creator);
    probe_leave(creator);
    return error;
}

EXPORT void pthread_exit(void *result) {
    take_return_step(CALLER);
    if (self) watch_for_end();
    cancellation_end();
    REAL(pthread_exit)(result);
    __builtin_unreachable();
}

static int join_for_real(pthread_t handle, void **result, const struct timespec *time) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    int error = REAL(pthread_timedjoin_np)(handle, result, time);
    pthread_setcancelstate(state, NULL);
    return error;
}

// glibc refuses some joins at once, as of a detached thread or of the caller.
static int refusal_to_join(pthread_t handle) {
    if (!thread_with_handle(handle)) return 0;
    int error = join_for_real(handle, NULL, LONG_AGO);
    return error == ETIMEDOUT ? 0 : error;
}

static int join(struct thread *thread, pthread_t handle, void **result, uint64_t deadline,
                bool only_tries) {
    struct wait wait = {.object = (const void *)handle, .deadline = deadline};
    enum wait_result waited = WAIT_WOKEN;
    int error = only_tries ? 0 : refusal_to_join(handle);
    while (!error && thread_with_handle(handle)) {
        waited = wait_block(thread, wait, only_tries ? 0 : WAIT_CANCELLABLE);
        if (waited != WAIT_WOKEN) error = only_tries ? EBUSY : ETIMEDOUT;
    }
    // The thread has left the scheduler, so the real join takes only an instant.
    if (!error) error = join_for_real(handle, result, NULL);
    if (!error) record_step(thread, 0);
    scheduler_step_done(thread);
    leave_after(thread, waited);
    return error;
}

static int join_until(pthread_t handle, void **result, clockid_t clock, const struct timespec *time,
                      uintptr_t pc) {
    bool is_invalid = time && !is_valid_time(time);
    if (!is_waiting_clock(clock) || (is_invalid && join_checks_time)) return EINVAL;
    cancellation_point();
    if (!time) footprint_intend((const void *)handle, INTENT_WAIT, NULL);
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, pc);
    if (thread)
        return join(thread, handle, result, is_invalid ? NEVER : deadline_at(clock, time), false);
    return time ? REAL(pthread_clockjoin_np)(handle, result, clock, time)
                : REAL(pthread_join)(handle, result);
}

EXPORT int pthread_join(pthread_t handle, void **result) {
    return join_until(handle, result, CLOCK_REALTIME, NULL, CALLER);
}

EXPORT int pthread_tryjoin_np(pthread_t handle, void **result) {
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, CALLER);
    return thread ? join(thread, handle, result, 0, true)
                  : REAL(pthread_tryjoin_np)(handle, result);
}

EXPORT int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *time) {
    return join_until(handle, result, CLOCK_REALTIME, time, CALLER);
}

EXPORT int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                const struct timespec *time) {
    return join_until(handle, result, clock, time, CALLER);
}

static void note_once(const pthread_once_t *once, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_instant(thread, STEP_SYNC, once, pc);
    probe_leave(thread);
}

// A thread that comes second blocks for real.
EXPORT int pthread_once(pthread_once_t *once, void (*routine)(void)) {
    bool was_done = has_attribute(once, ONCE_DONE);
    note_once(once, CALLER);
    int error = REAL(pthread_once)(once, routine);
    if (!was_done) note_once(once, CALLER);
    return error;
}

EXPORT int thrd_join(thrd_t handle, int *result) {
    void *returned = NULL;
    int error = join_until(handle, &returned, CLOCK_REALTIME, NULL, CALLER);
    if (!error && result) *result = (int)(uintptr_t)returned;
    return c11_status_of(error);
}

EXPORT void thrd_exit(int result) { pthread_exit((void *)(uintptr_t)result); }
