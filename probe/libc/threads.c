// Creating, joining and cancelling threads.
#include "libc/threads.h"

#include "core/record.h"
#include "core/stacks.h"
#include "libc/real.h"
#include "libc/startup.h"
#include "libc/succession.h"
#include "libc/waiting.h"

#include <sched.h>

static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t size = 0;
    if (!attributes) pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    return size;
}

// glibc keeps the top of a given stack, and subtracts the size even where none was given.
static bool gives_stack(const pthread_attr_t *attributes) {
    void *bottom = NULL;
    size_t size = 0;
    if (attributes) pthread_attr_getstack(attributes, &bottom, &size);
    return (uintptr_t)bottom + size != 0;
}

static void *run_thread(void *record) {
    struct thread *thread = record;
    thread_bind(thread, thread->stack_size);
    turn_watch_for_end(thread);
    turn_await(thread);
    stacks_begin(thread, thread->stack_size);
    // Stacks are reused, and so are the thread-local variables between the stack and the handle.
    record_fresh_memory(thread->stack_low, (uintptr_t)thread->handle - thread->stack_low);
    probe_leave(thread);
    return thread->routine(thread->argument);
}

int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, uintptr_t pc) {
    start_before_thread();
    succession_claim();
    struct thread *creator = enter_for(STEP_CREATE, NULL, pc);
    if (!creator) return REAL(pthread_create)(handle, attributes, routine, argument);
    struct thread *thread = thread_allocate();
    thread->routine = routine;
    thread->argument = argument;
    thread->stack_size = stack_size_of(attributes);
    thread->has_given_stack = gives_stack(attributes);
    int error = REAL(pthread_create)(handle, attributes, run_thread, thread);
    if (error) {
        thread_release(thread);
    } else {
        creator->step.address = thread->handle = *handle;
        thread_announce(thread, creator);
        record_step(creator, thread->index);
        scheduler_notice_change();
    }
    scheduler_step_done(creator);
    probe_leave(creator);
    return error;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    return create_thread(handle, attributes, routine, argument, CALLER);
}

// The thread has left the scheduler, so the real join takes only an instant.
static int collect(pthread_t handle, void **result) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    int error = REAL(pthread_join)(handle, result);
    pthread_setcancelstate(state, NULL);
    return error;
}

static int join(struct thread *thread, pthread_t handle, void **result, uint64_t deadline) {
    struct wait wait = {.object = (const void *)handle, .deadline = deadline};
    enum wait_result waited = WAIT_WOKEN;
    while (waited == WAIT_WOKEN && handle != thread->handle && thread_with_handle(handle))
        waited = scheduler_wait(thread, wait, WAIT_CANCELLABLE);
    int error = waited == WAIT_WOKEN ? collect(handle, result) : ETIMEDOUT;
    if (!error) record_step(thread, 0);
    scheduler_step_done(thread);
    leave_after(thread, waited);
    return error;
}

int join_thread(pthread_t handle, void **result, uintptr_t pc) {
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, pc);
    return thread ? join(thread, handle, result, NEVER) : REAL(pthread_join)(handle, result);
}

EXPORT int pthread_join(pthread_t handle, void **result) {
    return join_thread(handle, result, CALLER);
}

EXPORT int pthread_tryjoin_np(pthread_t handle, void **result) {
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, CALLER);
    if (!thread) return REAL(pthread_tryjoin_np)(handle, result);
    int error = join(thread, handle, result, 0);
    return error == ETIMEDOUT ? EBUSY : error;
}

EXPORT int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *time) {
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, CALLER);
    if (!thread) return REAL(pthread_timedjoin_np)(handle, result, time);
    return join(thread, handle, result, deadline_at(CLOCK_REALTIME, time));
}

EXPORT int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                const struct timespec *time) {
    struct thread *thread = enter_for(STEP_JOIN, (const void *)handle, CALLER);
    if (!thread) return REAL(pthread_clockjoin_np)(handle, result, clock, time);
    return join(thread, handle, result, deadline_at(clock, time));
}

// A parked thread cancels itself when it next leaves the probe, which must not be unwound.
EXPORT int pthread_cancel(pthread_t handle) {
    if (self && self->handle == handle) self->cancel_pending = true;
    struct thread *thread =
        handle == pthread_self() ? NULL : enter_for(STEP_SYNC, (const void *)handle, CALLER);
    if (!thread) return REAL(pthread_cancel)(handle);
    struct thread *target = thread_with_handle(handle);
    bool is_parked = target && (target->state != THREAD_AWAY || LOAD(target->queued));
    int error = 0;
    if (target) target->cancel_pending = true;
    if (is_parked) {
        target->cancel_deferred = target->has_deferred = true;
        scheduler_notice_change();
    } else {
        error = REAL(pthread_cancel)(handle);
    }
    record_step(thread, 0);
    scheduler_step_done(thread);
    probe_leave(thread);
    return error;
}

static void note_once(const pthread_once_t *once, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_instant(thread, STEP_SYNC, once, pc);
    probe_leave(thread);
}

// A thread that comes second blocks for real.
EXPORT int pthread_once(pthread_once_t *once, void (*routine)(void)) {
    enum { DONE = 2 };
    bool was_done = LOAD(*once) == DONE;
    note_once(once, CALLER);
    int error = REAL(pthread_once)(once, routine);
    if (!was_done) note_once(once, CALLER);
    return error;
}
