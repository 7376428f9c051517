// Reading and writing descriptors. A read waits in the model; a write that blocks does so for real.
#include "core/client.h"
#include "core/descriptors.h"
#include "core/timers.h"
#include "libc/polling.h"
#include "libc/real.h"
#include "libc/sockets.h"
#include "libc/waiting.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static uint64_t receive_deadline(int descriptor) {
    struct timeval limit = {0, 0};
    socklen_t size = sizeof limit;
    SYS(SYS_getsockopt, descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, &size);
    uint64_t length = limit.tv_sec * SECOND + limit.tv_usec * MICROSECOND;
    return length ? deadline_after(length) : NEVER;
}

static bool would_block(struct pollfd *source) {
    if (descriptors_ready(source, 1)) return false;
    long mode = SYS(SYS_fcntl, source->fd, F_GETFL);
    return mode >= 0 && !(mode & O_NONBLOCK) && (mode & O_ACCMODE) != O_WRONLY;
}

// Returns false, with errno set, if the call has failed already.
static bool before_input(int descriptor, bool may_wait, uintptr_t pc) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return true;
    scheduler_instant(thread, STEP_IO, ANY_DESCRIPTOR, pc);
    struct pollfd source = {descriptor, POLLIN, 0};
    enum wait_result result = WAIT_WOKEN;
    if (may_wait && would_block(&source))
        result =
            await_descriptors(thread, &source, 1, receive_deadline(descriptor), WAIT_RESTARTABLE);
    descriptors_touched = true;
    leave_after(thread, result);
    return result == WAIT_WOKEN || !fail_with(result == WAIT_TIMED_OUT ? EAGAIN : EINTR);
}

// Only now is it known how much of the buffer the kernel has written.
static ssize_t after_input(int descriptor, ssize_t result, void *buffer, size_t size,
                           uintptr_t pc) {
    sockets_after_input(descriptor, result);
    if (result > 0) access_range(buffer, MIN((size_t)result, size), STEP_WRITE, pc);
    return result;
}

static __thread bool output_leaves_process;

static void before_output(int descriptor, const void *buffer, size_t size, uintptr_t pc) {
    access_range(buffer, size, STEP_READ, pc);
    struct thread *thread = probe_enter_adopting();
    if (!thread) return;
    scheduler_instant(thread, STEP_IO, ANY_DESCRIPTOR, pc);
    thread->last_write = (uintptr_t)ANY_DESCRIPTOR;
    output_leaves_process = client && descriptor_is_outside(descriptor);
    probe_leave(thread);
}

static ssize_t after_output(ssize_t result) {
    struct thread *thread = probe_enter();
    if (!thread) return result;
    if (output_leaves_process) client_settle();
    if (descriptors_wake_ready()) scheduler_notice_change();
    probe_leave(thread);
    return result;
}

static bool waits_for_data(int flags) { return !(flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB)); }

EXPORT ssize_t read(int descriptor, void *buffer, size_t size) {
    if (!before_input(descriptor, size > 0, CALLER)) return -1;
    return after_input(descriptor, REAL(read)(descriptor, buffer, size), buffer, size, CALLER);
}

EXPORT ssize_t __read_chk(int descriptor, void *buffer, size_t size, size_t room) {
    if (!before_input(descriptor, size > 0, CALLER)) return -1;
    return after_input(descriptor, REAL(__read_chk)(descriptor, buffer, size, room), buffer, size,
                       CALLER);
}

EXPORT ssize_t readv(int descriptor, const struct iovec *parts, int count) {
    if (!before_input(descriptor, true, CALLER)) return -1;
    return sockets_after_input(descriptor, REAL(readv)(descriptor, parts, count));
}

EXPORT ssize_t recv(int descriptor, void *buffer, size_t size, int flags) {
    if (!before_input(descriptor, waits_for_data(flags), CALLER)) return -1;
    return after_input(descriptor, REAL(recv)(descriptor, buffer, size, flags), buffer, size,
                       CALLER);
}

EXPORT ssize_t recvfrom(int descriptor, void *buffer, size_t size, int flags, __SOCKADDR_ARG from,
                        socklen_t *from_size) {
    if (!before_input(descriptor, waits_for_data(flags), CALLER)) return -1;
    ssize_t result = REAL(recvfrom)(descriptor, buffer, size, flags, from, from_size);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t recvmsg(int descriptor, struct msghdr *message, int flags) {
    if (!before_input(descriptor, waits_for_data(flags), CALLER)) return -1;
    return sockets_after_input(descriptor, REAL(recvmsg)(descriptor, message, flags));
}

EXPORT int accept(int descriptor, __SOCKADDR_ARG from, socklen_t *from_size) {
    if (!before_input(descriptor, true, CALLER)) return -1;
    return sockets_after_accept(REAL(accept)(descriptor, from, from_size));
}

EXPORT int accept4(int descriptor, __SOCKADDR_ARG from, socklen_t *from_size, int flags) {
    if (!before_input(descriptor, true, CALLER)) return -1;
    return sockets_after_accept(REAL(accept4)(descriptor, from, from_size, flags));
}

EXPORT int eventfd_read(int descriptor, eventfd_t *value) {
    return before_input(descriptor, true, CALLER) ? REAL(eventfd_read)(descriptor, value) : -1;
}

EXPORT int eventfd_write(int descriptor, eventfd_t value) {
    before_output(descriptor, NULL, 0, CALLER);
    return (int)after_output(REAL(eventfd_write)(descriptor, value));
}

EXPORT ssize_t write(int descriptor, const void *buffer, size_t size) {
    before_output(descriptor, buffer, size, CALLER);
    return after_output(REAL(write)(descriptor, buffer, size));
}

EXPORT ssize_t writev(int descriptor, const struct iovec *parts, int count) {
    before_output(descriptor, NULL, 0, CALLER);
    return after_output(REAL(writev)(descriptor, parts, count));
}

EXPORT ssize_t send(int descriptor, const void *buffer, size_t size, int flags) {
    before_output(descriptor, buffer, size, CALLER);
    return after_output(REAL(send)(descriptor, buffer, size, flags));
}

EXPORT ssize_t sendto(int descriptor, const void *buffer, size_t size, int flags,
                      __CONST_SOCKADDR_ARG to, socklen_t to_size) {
    before_output(descriptor, buffer, size, CALLER);
    return after_output(REAL(sendto)(descriptor, buffer, size, flags, to, to_size));
}

EXPORT ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags) {
    before_output(descriptor, NULL, 0, CALLER);
    return after_output(REAL(sendmsg)(descriptor, message, flags));
}

EXPORT int shutdown(int descriptor, int how) {
    before_output(descriptor, NULL, 0, CALLER);
    return (int)after_output(REAL(shutdown)(descriptor, how));
}

EXPORT int close(int descriptor) {
    before_output(descriptor, NULL, 0, CALLER);
    struct thread *thread = probe_enter();
    if (thread) {
        descriptor_forget(descriptor);
        timer_remove(descriptor);
        probe_leave(thread);
    }
    return (int)after_output(REAL(close)(descriptor));
}

EXPORT int pipe2(int ends[2], int flags) {
    int result = REAL(pipe2)(ends, flags);
    for (int i = 0; result == 0 && controlled && i < 2; i++) descriptor_note_own_pipe(ends[i]);
    return result;
}

EXPORT int pipe(int ends[2]) { return pipe2(ends, 0); }
