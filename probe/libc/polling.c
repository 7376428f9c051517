#include "libc/polling.h"

#include "core/client.h"
#include "core/descriptors.h"
#include "core/record.h"
#include "libc/real.h"
#include "libc/waiting.h"

#include <sys/epoll.h>
#include <sys/select.h>

enum wait_result await_descriptors(struct thread *thread, struct pollfd *descriptors, size_t count,
                                   uint64_t deadline, unsigned flags) {
    enum wait_result result = WAIT_WOKEN;
    while (result == WAIT_WOKEN && !descriptors_ready(descriptors, count)) {
        if (deadline <= clock_now()) return WAIT_TIMED_OUT;
        struct wait wait = {
            .descriptors = descriptors, .descriptor_count = count, .deadline = deadline};
        for (size_t i = 0; i < count && !wait.outside; i++)
            wait.outside = descriptor_is_outside(descriptors[i].fd);
        result = scheduler_wait(thread, wait, flags | WAIT_CANCELLABLE);
        record_aside(thread, STEP_IO, ANY_DESCRIPTOR, thread->step.pc);
    }
    return result;
}

// Returns false, with errno set, if a signal ended the wait.
static bool wait_for_any(struct pollfd *descriptors, size_t count, uint64_t *length,
                         const sigset_t *mask, uintptr_t pc) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return true;
    scheduler_instant(thread, STEP_IO, ANY_DESCRIPTOR, pc);
    sigset_t earlier;
    if (mask) pthread_sigmask(SIG_SETMASK, mask, &earlier);
    uint64_t deadline = deadline_after(*length);
    enum wait_result result =
        await_descriptors(thread, descriptors, count, deadline, WAIT_INTERRUPTIBLE);
    if (mask) pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    *length = deadline - MIN(deadline, clock_now());
    leave_after(thread, result);
    return result != WAIT_INTERRUPTED || !fail_with(EINTR);
}

static bool is_modelled(void) { return controlled && self && !self->inside; }

static uint64_t from_milliseconds(int length) { return length < 0 ? NEVER : length * MILLISECOND; }

static uint64_t from_timespec(const struct timespec *length) {
    return length ? to_nanoseconds(*length) : NEVER;
}

static int poll_for(struct pollfd *descriptors, nfds_t count, uint64_t length, const sigset_t *mask,
                    uintptr_t pc) {
    return wait_for_any(descriptors, count, &length, mask, pc) ? REAL(poll)(descriptors, count, 0)
                                                               : -1;
}

EXPORT int poll(struct pollfd *descriptors, nfds_t count, int milliseconds) {
    if (!is_modelled()) return REAL(poll)(descriptors, count, milliseconds);
    return poll_for(descriptors, count, from_milliseconds(milliseconds), NULL, CALLER);
}

EXPORT int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *length,
                 const sigset_t *mask) {
    if (!is_modelled()) return REAL(ppoll)(descriptors, count, length, mask);
    return poll_for(descriptors, count, from_timespec(length), mask, CALLER);
}

static int select_for(int limit, fd_set *reads, fd_set *writes, fd_set *errors, uint64_t *length,
                      const sigset_t *mask, uintptr_t pc) {
    struct pollfd descriptors[FD_SETSIZE];
    size_t count = 0;
    for (int fd = 0; fd < limit; fd++) {
        int events = (reads && FD_ISSET(fd, reads) ? POLLIN : 0) |
                     (writes && FD_ISSET(fd, writes) ? POLLOUT : 0) |
                     (errors && FD_ISSET(fd, errors) ? POLLPRI : 0);
        if (events) descriptors[count++] = (struct pollfd){fd, (short)events, 0};
    }
    if (!wait_for_any(descriptors, count, length, mask, pc)) return -1;
    return REAL(select)(limit, reads, writes, errors, &(struct timeval){0, 0});
}

EXPORT int select(int limit, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time) {
    if (!is_modelled() || limit > FD_SETSIZE)
        return REAL(select)(limit, reads, writes, errors, time);
    uint64_t length = time ? time->tv_sec * SECOND + time->tv_usec * MICROSECOND : NEVER;
    int result = select_for(limit, reads, writes, errors, &length, NULL, CALLER);
    if (time)
        *time = (struct timeval){(long)(length / SECOND), (long)(length % SECOND / MICROSECOND)};
    return result;
}

EXPORT int pselect(int limit, fd_set *reads, fd_set *writes, fd_set *errors,
                   const struct timespec *time, const sigset_t *mask) {
    if (!is_modelled() || limit > FD_SETSIZE)
        return REAL(pselect)(limit, reads, writes, errors, time, mask);
    uint64_t length = from_timespec(time);
    return select_for(limit, reads, writes, errors, &length, mask, CALLER);
}

static int epoll_for(int set, struct epoll_event *events, int most, uint64_t length,
                     const sigset_t *mask, uintptr_t pc) {
    for (;;) {
        struct pollfd descriptor = {set, POLLIN, 0};
        if (set >= 0 && !wait_for_any(&descriptor, 1, &length, mask, pc)) return -1;
        int result = REAL(epoll_wait)(set, events, most, 0);
        if (result != 0 || length == 0) return result;
    }
}

EXPORT int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    if (!is_modelled()) return REAL(epoll_wait)(set, events, most, milliseconds);
    return epoll_for(set, events, most, from_milliseconds(milliseconds), NULL, CALLER);
}

EXPORT int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds,
                       const sigset_t *mask) {
    if (!is_modelled()) return REAL(epoll_pwait)(set, events, most, milliseconds, mask);
    return epoll_for(set, events, most, from_milliseconds(milliseconds), mask, CALLER);
}

EXPORT int epoll_ctl(int set, int operation, int descriptor, struct epoll_event *event) {
    struct thread *thread = probe_enter_adopting();
    if (thread) {
        scheduler_instant(thread, STEP_IO, ANY_DESCRIPTOR, CALLER);
        descriptors_touched = true;
        probe_leave(thread);
    }
    // A server may be given control later.
    if ((thread || client) && operation == EPOLL_CTL_ADD && descriptor_is_outside(descriptor))
        descriptor_note_outside_set(set);
    return REAL(epoll_ctl)(set, operation, descriptor, event);
}
