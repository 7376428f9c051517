#include "hooks/libc/polling.h"

#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/waiting.h"
#include "ipc/client.h"
#include "sched/descriptors.h"

#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>

enum wait_result await_descriptors(struct thread *thread, struct pollfd *descriptors, size_t count,
                                   uint64_t deadline, unsigned flags) {
    // After a handler the kernel starts the call again, and then looks the number up again.
    bool restarts = flags & WAIT_RESTARTABLE;
    enum wait_result result = WAIT_WOKEN;
    while (result == WAIT_WOKEN && !descriptors_ready(thread, descriptors, count)) {
        if (deadline <= clock_now()) return WAIT_TIMED_OUT;
        struct wait wait = {
            .descriptors = descriptors, .descriptor_count = count, .deadline = deadline};
        for (size_t i = 0; i < count && !wait.outside; i++)
            wait.outside = descriptor_is_outside(descriptor_kept_for(thread, descriptors[i].fd));
        result =
            wait_block(thread, wait, (restarts ? WAIT_INTERRUPTIBLE : flags) | WAIT_CANCELLABLE);
        record_aside(thread, STEP_IO, ANY_DESCRIPTOR, thread->step.pc);
        if (restarts && result == WAIT_INTERRUPTED && !handler_forbids_restart) {
            descriptors_release(thread);
            result = WAIT_WOKEN;
        }
    }
    return result;
}

struct awaited_file begin_call_on(struct thread *thread, int descriptor, enum wait_result result) {
    if (result != WAIT_WOKEN) descriptors_release(thread);
    struct awaited_file file = {.descriptor = descriptor_kept_for(thread, descriptor)};
    file.is_kept = file.descriptor != descriptor;
    // Unwinding would leave the duplicate open.
    if (file.is_kept) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &file.cancel_state);
    leave_after(thread, result);
    return file;
}

void end_call_on(struct awaited_file file) {
    struct thread *thread = file.is_kept ? probe_enter() : NULL;
    if (!thread) return;
    descriptors_release(thread);
    probe_leave(thread);
    pthread_setcancelstate(file.cancel_state, NULL);
}

// What poll, select and epoll have in common. The length counts down.
struct polling {
    uint64_t length;
    const sigset_t *mask;
    uintptr_t pc;
};

// Enters the probe, and does not leave it. Only an epoll set must be open: poll tells of one that
// is not.
static enum wait_result wait_inside(struct pollfd *descriptors, size_t count, int set,
                                    struct polling *call) {
    cancellation_point();
    struct thread *thread = probe_enter();
    step_on_descriptor(thread, STEP_IO, set, set < 0 ? NULL : "epoll_wait", call->pc);
    sigset_t earlier;
    if (call->mask) {
        take_deferred_signals(thread);
        pthread_sigmask(SIG_SETMASK, call->mask, &earlier);
    }
    uint64_t deadline = deadline_after(call->length);
    enum wait_result result =
        await_descriptors(thread, descriptors, count, deadline, WAIT_INTERRUPTIBLE);
    // A signal that the mask has let in interrupts even a call that was not to wait.
    if (call->mask && result == WAIT_TIMED_OUT && thread->deferred_count) {
        take_deferred_signals(thread);
        result = WAIT_INTERRUPTED;
    }
    if (call->mask) pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    call->length = deadline - MIN(deadline, clock_now());
    return result;
}

// Returns false, with errno set, if a signal ended the wait.
static bool wait_for_any(struct pollfd *descriptors, size_t count, struct polling *call) {
    enum wait_result result = wait_inside(descriptors, count, -1, call);
    descriptors_release(self);
    leave_after(self, result);
    return result != WAIT_INTERRUPTED || !fail_with(EINTR);
}

static bool is_modelled(void) { return controlled && is_in_program(); }

static uint64_t from_milliseconds(int length) { return length < 0 ? NEVER : length * MILLISECOND; }

static uint64_t from_timespec(const struct timespec *length) {
    return length ? to_nanoseconds(*length) : NEVER;
}

// What ended the wait may be gone by the time of the real call.
static bool is_over(int result, const struct polling *call) {
    return result != 0 || call->length == 0;
}

static int poll_for(struct pollfd *descriptors, nfds_t count, struct polling call) {
    for (;;) {
        if (!wait_for_any(descriptors, count, &call)) return -1;
        int result = REAL(poll)(descriptors, count, 0);
        if (is_over(result, &call)) return result;
    }
}

EXPORT int poll(struct pollfd *descriptors, nfds_t count, int milliseconds) {
    if (!is_modelled()) return REAL(poll)(descriptors, count, milliseconds);
    return poll_for(descriptors, count,
                    (struct polling){from_milliseconds(milliseconds), NULL, CALLER});
}

EXPORT int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *length,
                 const sigset_t *mask) {
    if (!is_modelled() || (length && !is_valid_length(length)))
        return REAL(ppoll)(descriptors, count, length, mask);
    return poll_for(descriptors, count, (struct polling){from_timespec(length), mask, CALLER});
}

// Fortified binaries call this. An array that is too short is left to the C library to refuse.
EXPORT int __poll_chk(struct pollfd *descriptors, nfds_t count, int milliseconds, size_t room) {
    if (!is_modelled() || count > room / sizeof *descriptors)
        return REAL(__poll_chk)(descriptors, count, milliseconds, room);
    return poll_for(descriptors, count,
                    (struct polling){from_milliseconds(milliseconds), NULL, CALLER});
}

EXPORT int sigsuspend(const sigset_t *mask) {
    if (!is_modelled()) return REAL(sigsuspend)(mask);
    return poll_for(NULL, 0, (struct polling){NEVER, mask, CALLER});
}

// poll tells of a hang-up or an error unasked, but select only in the sets that they belong to.
static bool counts_for_select(const struct pollfd *descriptor) {
    int counted = descriptor->events | POLLNVAL | (descriptor->events & POLLIN ? POLLHUP : 0) |
                  (descriptor->events & (POLLIN | POLLOUT) ? POLLERR : 0);
    return descriptor->revents & counted;
}

// Returns whether select has anything to tell. Leaves out what would only end the wait in vain.
static bool sift_for_select(struct pollfd *descriptors, size_t count) {
    if (SYS(SYS_poll, descriptors, count, 0) < 0) return true;
    for (size_t i = 0; i < count; i++) {
        if (counts_for_select(&descriptors[i])) return true;
        if (descriptors[i].revents) descriptors[i].fd = -1;
    }
    return false;
}

static int select_for(int limit, fd_set *reads, fd_set *writes, fd_set *errors,
                      struct polling *call) {
    struct pollfd descriptors[FD_SETSIZE];
    size_t count = 0;
    for (int fd = 0; fd < limit; fd++) {
        int events = (reads && FD_ISSET(fd, reads) ? POLLIN : 0) |
                     (writes && FD_ISSET(fd, writes) ? POLLOUT : 0) |
                     (errors && FD_ISSET(fd, errors) ? POLLPRI : 0);
        if (events) descriptors[count++] = (struct pollfd){fd, (short)events, 0};
    }
    do {
        if (!wait_for_any(descriptors, count, call)) return -1;
    } while (call->length > 0 && !sift_for_select(descriptors, count));
    return REAL(select)(limit, reads, writes, errors, &(struct timeval){0, 0});
}

EXPORT int select(int limit, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time) {
    // glibc keeps only 32 bits of the microseconds, and lets them exceed a second.
    int32_t microseconds = time ? (int32_t)time->tv_usec : 0;
    if (!is_modelled() || (unsigned)limit > FD_SETSIZE ||
        (time && (time->tv_sec < 0 || microseconds < 0)))
        return REAL(select)(limit, reads, writes, errors, time);
    struct polling call = {time ? from_timespec(&(struct timespec){time->tv_sec, 0}) : NEVER, NULL,
                           CALLER};
    bool is_timed = call.length != NEVER;
    if (is_timed) call.length += microseconds * MICROSECOND;
    int result = select_for(limit, reads, writes, errors, &call);
    struct timespec left = to_timespec(call.length);
    if (time && is_timed) TIMESPEC_TO_TIMEVAL(time, &left);
    return result;
}

EXPORT int pselect(int limit, fd_set *reads, fd_set *writes, fd_set *errors,
                   const struct timespec *time, const sigset_t *mask) {
    if (!is_modelled() || (unsigned)limit > FD_SETSIZE || (time && !is_valid_length(time)))
        return REAL(pselect)(limit, reads, writes, errors, time, mask);
    return select_for(limit, reads, writes, errors,
                      &(struct polling){from_timespec(time), mask, CALLER});
}

static int epoll_for(int set, struct epoll_event *events, int most, struct polling call) {
    if (set < 0 || most <= 0) return REAL(epoll_wait)(set, events, most, 0);
    // Unlike poll, it lets no signal in if it is not to wait.
    if (call.length == 0) call.mask = NULL;
    for (;;) {
        enum wait_result waited = wait_inside(&(struct pollfd){set, POLLIN, 0}, 1, set, &call);
        if (waited == WAIT_TIMED_OUT) waited = WAIT_WOKEN;
        struct awaited_file file = begin_call_on(self, set, waited);
        if (waited == WAIT_INTERRUPTED) return fail_with(EINTR);
        int result = REAL(epoll_wait)(file.descriptor, events, most, 0);
        end_call_on(file);
        if (is_over(result, &call)) return result;
    }
}

EXPORT int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    if (!is_modelled()) return REAL(epoll_wait)(set, events, most, milliseconds);
    return epoll_for(set, events, most,
                     (struct polling){from_milliseconds(milliseconds), NULL, CALLER});
}

EXPORT int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds,
                       const sigset_t *mask) {
    if (!is_modelled()) return REAL(epoll_pwait)(set, events, most, milliseconds, mask);
    return epoll_for(set, events, most,
                     (struct polling){from_milliseconds(milliseconds), mask, CALLER});
}

EXPORT int epoll_pwait2(int set, struct epoll_event *events, int most,
                        const struct timespec *length, const sigset_t *mask) {
    if (!is_modelled() || (length && !is_valid_length(length)))
        return REAL(epoll_pwait2)(set, events, most, length, mask);
    return epoll_for(set, events, most, (struct polling){from_timespec(length), mask, CALLER});
}

// A set that a thread already waits for may have been given an outside descriptor.
static void review_waits(void) {
    EACH_LIVE(thread) {
        struct wait *wait = &thread->wait;
        for (size_t i = 0; thread->state == THREAD_BLOCKED && i < wait->descriptor_count; i++)
            wait->outside = wait->outside || descriptor_is_outside(wait->descriptors[i].fd);
    }
}

EXPORT int epoll_ctl(int set, int operation, int descriptor, struct epoll_event *event) {
    struct thread *thread = probe_enter_adopting();
    if (thread) {
        step_on_descriptor(thread, STEP_IO, descriptor, "epoll_ctl", CALLER);
        descriptors_touched = true;
    }
    // A server may be given control later.
    if ((thread || client) && operation == EPOLL_CTL_ADD) origins_note_member(set, descriptor);
    if (thread && operation == EPOLL_CTL_ADD) review_waits();
    if (thread) probe_leave(thread);
    return REAL(epoll_ctl)(set, operation, descriptor, event);
}
