#include "hooks/libc/cancellation.h"

#include "base/real.h"
#include "hooks/libc/waiting.h"

void cancellation_point(void) {
    struct thread *thread = self;
    if (LIKELY(!thread || !LOAD(thread->cancel_pending)) || thread->inside) return;
    pthread_testcancel();
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcancelstate(state, NULL);
    // Then the thread is in a cleanup handler, whose waits must run their course.
    if (state == PTHREAD_CANCEL_ENABLE) cancellation_end();
}

void cancellation_end(void) {
    if (!self) return;
    self->cancel_pending = false;
    self->ignores_cancel_requests = true;
}

static void note_request(struct thread *target) {
    if (target->ignores_cancel_requests) return;
    target->ignores_cancel_requests = true;
    STORE(target->cancel_pending, true);
}

// A parked thread cancels itself when it next leaves the probe, which must not be unwound.
EXPORT int pthread_cancel(pthread_t handle) {
    if (self && self->handle == handle) note_request(self);
    struct thread *thread =
        handle == pthread_self() ? NULL : enter_for(STEP_SYNC, (const void *)handle, CALLER);
    if (!thread) return REAL(pthread_cancel)(handle);
    struct thread *target = thread_with_handle(handle);
    bool is_parked = target && (target->state != THREAD_IN_KERNEL || LOAD(target->queued));
    int error = 0;
    if (is_parked) {
        target->cancel_deferred = target->has_deferred = true;
        scheduler_notice_change();
    } else {
        error = REAL(pthread_cancel)(handle);
    }
    if (target) note_request(target);
    leave_step(thread, SYNC_OTHER, WAIT_WOKEN);
    return error;
}
