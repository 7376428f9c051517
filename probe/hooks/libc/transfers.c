// Reading and writing descriptors. A read waits in the model; a write that blocks does so for real.
#include "base/real.h"
#include "hooks/libc/descriptor_table.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/polling.h"
#include "hooks/libc/sockets.h"
#include "hooks/libc/waiting.h"
#include "ipc/client.h"
#include "sched/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

// What a call wants of its descriptor.
enum input { INPUT_AT_ONCE, INPUT_DATA, INPUT_SOCKET_DATA, INPUT_CONNECTION };

static uint64_t receive_deadline(int descriptor) {
    struct timeval limit = {0, 0};
    socklen_t size = sizeof limit;
    SYS(SYS_getsockopt, descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, &size);
    uint64_t length = from_timeval(limit);
    return length ? deadline_after(length) : NEVER;
}

// A call on the wrong kind of descriptor fails at once. A terminal may time its reads itself.
static bool is_worth_waiting_for(int descriptor, enum input input) {
    int listens = 0;
    socklen_t size = sizeof listens;
    if (SYS(SYS_getsockopt, descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0)
        return listens == (input == INPUT_CONNECTION);
    struct termios terminal = {0};
    return input == INPUT_DATA && (SYS(SYS_ioctl, descriptor, TCGETS, &terminal) < 0 ||
                                   (terminal.c_lflag & ICANON) || terminal.c_cc[VMIN] > 0);
}

static bool would_block(const struct thread *thread, struct pollfd *source, enum input input) {
    if (input == INPUT_AT_ONCE || descriptors_ready(thread, source, 1)) return false;
    long mode = SYS(SYS_fcntl, source->fd, F_GETFL);
    return mode >= 0 && !(mode & O_NONBLOCK) && (mode & O_ACCMODE) != O_WRONLY &&
           is_worth_waiting_for(source->fd, input);
}

// Returns false, with errno set, if the call has failed already.
static bool before_input(struct awaited_file *file, enum input input, const char *call,
                         uintptr_t pc) {
    cancellation_point();
    struct thread *thread = probe_enter_adopting();
    if (!thread) return true;
    step_on_descriptor(thread, STEP_FILE_READ, file->descriptor, call, pc);
    struct pollfd source = {file->descriptor, POLLIN, 0};
    enum wait_result result = WAIT_WOKEN;
    if (would_block(thread, &source, input)) {
        uint64_t deadline = receive_deadline(source.fd);
        result = await_descriptors(thread, &source, 1, deadline,
                                   deadline == NEVER ? WAIT_RESTARTABLE : WAIT_INTERRUPTIBLE);
    }
    descriptors_touched = true;
    *file = begin_call_on(thread, source.fd, result);
    return result == WAIT_WOKEN || !fail_with(result == WAIT_TIMED_OUT ? EAGAIN : EINTR);
}

// Waits as the function would, and then calls it.
#define TAKE_INPUT(function, input, number, ...)                                                   \
    ({                                                                                             \
        struct awaited_file file_ = {.descriptor = (number)};                                      \
        ssize_t result_ = before_input(&file_, input, #function, CALLER)                           \
                              ? REAL(function)(file_.descriptor, __VA_ARGS__)                      \
                              : -1;                                                                \
        end_call_on(file_);                                                                        \
        result_;                                                                                   \
    })

// Only now is it known how much of the buffer the kernel has written.
static ssize_t after_input(int descriptor, ssize_t result, void *buffer, size_t size,
                           uintptr_t pc) {
    if (result < 0) file_note_error();
    sockets_after_input(descriptor, result);
    if (result > 0) access_range(buffer, MIN((size_t)result, size), STEP_WRITE, pc);
    return result;
}

// The first so many bytes of the parts.
static void access_parts(const struct iovec *parts, size_t count, size_t size, enum event_kind kind,
                         uintptr_t pc) {
    if (!is_in_program() || !parts || count > IOV_MAX) return;
    for (size_t i = 0; i < count && size > 0; i++) {
        size_t length = MIN(parts[i].iov_len, size);
        size -= length;
        access_range(parts[i].iov_base, length, kind, pc);
    }
}

static __thread bool output_leaves_process;

static void before_output(enum event_kind kind, int descriptor, const char *call, uintptr_t pc) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return;
    step_on_descriptor(thread, kind, descriptor, call, pc);
    thread->last_write = (uintptr_t)ANY_DESCRIPTOR;
    output_leaves_process = client && descriptor_is_outside(descriptor);
    probe_leave(thread);
}

static ssize_t after_output(ssize_t result) {
    if (result < 0) file_note_error();
    struct thread *thread = probe_enter();
    if (!thread) return result;
    if (output_leaves_process) client_settle();
    if (descriptors_wake_ready()) scheduler_notice_change();
    probe_leave(thread);
    return result;
}

static enum input reading(size_t size) { return size > 0 ? INPUT_DATA : INPUT_AT_ONCE; }

static enum input receiving(int flags) {
    return flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) ? INPUT_AT_ONCE : INPUT_SOCKET_DATA;
}

EXPORT ssize_t read(int descriptor, void *buffer, size_t size) {
    ssize_t result = TAKE_INPUT(read, reading(size), descriptor, buffer, size);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t __read_chk(int descriptor, void *buffer, size_t size, size_t room) {
    ssize_t result = TAKE_INPUT(__read_chk, reading(size), descriptor, buffer, size, room);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t readv(int descriptor, const struct iovec *parts, int count) {
    size_t size = 0;
    for (int i = 0; parts && i < count && !size; i++) size = parts[i].iov_len;
    ssize_t result = TAKE_INPUT(readv, reading(size), descriptor, parts, count);
    sockets_after_input(descriptor, result);
    if (result > 0) access_parts(parts, count, result, STEP_WRITE, CALLER);
    return result;
}

EXPORT ssize_t recv(int descriptor, void *buffer, size_t size, int flags) {
    ssize_t result = TAKE_INPUT(recv, receiving(flags), descriptor, buffer, size, flags);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t recvfrom(int descriptor, void *buffer, size_t size, int flags, __SOCKADDR_ARG from,
                        socklen_t *from_size) {
    ssize_t result =
        TAKE_INPUT(recvfrom, receiving(flags), descriptor, buffer, size, flags, from, from_size);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t __recv_chk(int descriptor, void *buffer, size_t size, size_t room, int flags) {
    ssize_t result =
        TAKE_INPUT(__recv_chk, receiving(flags), descriptor, buffer, size, room, flags);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t __recvfrom_chk(int descriptor, void *buffer, size_t size, size_t room, int flags,
                              struct sockaddr *from, socklen_t *from_size) {
    ssize_t result = TAKE_INPUT(__recvfrom_chk, receiving(flags), descriptor, buffer, size, room,
                                flags, from, from_size);
    return after_input(descriptor, result, buffer, size, CALLER);
}

EXPORT ssize_t recvmsg(int descriptor, struct msghdr *message, int flags) {
    ssize_t result = TAKE_INPUT(recvmsg, receiving(flags), descriptor, message, flags);
    sockets_after_input(descriptor, result);
    if (result > 0) access_parts(message->msg_iov, message->msg_iovlen, result, STEP_WRITE, CALLER);
    return result;
}

static int after_accept(ssize_t result) {
    file_note_opened((int)result, 0);
    return sockets_after_accept((int)result);
}

EXPORT int accept(int descriptor, __SOCKADDR_ARG from, socklen_t *from_size) {
    return after_accept(TAKE_INPUT(accept, INPUT_CONNECTION, descriptor, from, from_size));
}

EXPORT int accept4(int descriptor, __SOCKADDR_ARG from, socklen_t *from_size, int flags) {
    return after_accept(TAKE_INPUT(accept4, INPUT_CONNECTION, descriptor, from, from_size, flags));
}

EXPORT int eventfd_read(int descriptor, eventfd_t *value) {
    return (int)TAKE_INPUT(eventfd_read, INPUT_DATA, descriptor, value);
}

#define OUTPUT(type, name, reads, parameters, arguments)                                           \
    EXPORT type name parameters {                                                                  \
        reads;                                                                                     \
        before_output(STEP_FILE_WRITE, descriptor, #name, CALLER);                                 \
        return (type)after_output(REAL(name) arguments);                                           \
    }

#define READS_BUFFER access_range(buffer, size, STEP_READ, CALLER)

OUTPUT(int, eventfd_write, , (int descriptor, eventfd_t value), (descriptor, value))
OUTPUT(ssize_t, write, READS_BUFFER, (int descriptor, const void *buffer, size_t size),
       (descriptor, buffer, size))
OUTPUT(ssize_t, writev, access_parts(parts, count, SIZE_MAX, STEP_READ, CALLER),
       (int descriptor, const struct iovec *parts, int count), (descriptor, parts, count))
OUTPUT(ssize_t, send, READS_BUFFER, (int descriptor, const void *buffer, size_t size, int flags),
       (descriptor, buffer, size, flags))
OUTPUT(ssize_t, sendto, READS_BUFFER,
       (int descriptor, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to,
        socklen_t to_size),
       (descriptor, buffer, size, flags, to, to_size))
OUTPUT(ssize_t, sendmsg,
       if (message)
           access_parts(message->msg_iov, message->msg_iovlen, SIZE_MAX, STEP_READ, CALLER),
       (int descriptor, const struct msghdr *message, int flags), (descriptor, message, flags))
OUTPUT(int, shutdown, , (int descriptor, int how), (descriptor, how))

EXPORT int close(int descriptor) {
    before_output(STEP_CLOSE, descriptor, "close", CALLER);
    // A cancellation comes before the descriptor is closed.
    cancellation_point();
    before_closing(descriptor);
    return (int)after_output(REAL(close)(descriptor));
}
