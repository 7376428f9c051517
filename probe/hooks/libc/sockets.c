#include "hooks/libc/sockets.h"

#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "ipc/client.h"
#include "sched/descriptors.h"
#include "sched/server_mode.h"
#include "sched/turn.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

// Taking this much from a socket may let a client that was blocked in writing go on.
enum { LARGE_INPUT = 4096 };

static int option_of(int descriptor, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    SYS(SYS_getsockopt, descriptor, SOL_SOCKET, name, &value, &size);
    return value;
}

static void note_endpoint(void) { __atomic_add_fetch(&client->run.endpoints, 1, __ATOMIC_SEQ_CST); }

static void note_socket_file(const struct sockaddr_un *address, socklen_t size) {
    int length = (int)MIN(size, sizeof *address) - (int)offsetof(struct sockaddr_un, sun_path);
    if (length <= 0 || !address->sun_path[0]) return;
    char folder[SOCKET_FILE_BYTES - sizeof *address] = "";
    if (address->sun_path[0] != '/' && SYS(SYS_getcwd, folder, sizeof folder) < 0) return;
    uint64_t index = __atomic_fetch_add(&client->run.socket_file_count, 1, __ATOMIC_SEQ_CST);
    if (index < MAX_SOCKET_FILES)
        snprintf(client->socket_files[index], SOCKET_FILE_BYTES, "%s/%.*s", folder, length,
                 address->sun_path);
}

EXPORT int bind(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
    take_descriptor_step(STEP_IO, descriptor, "bind", CALLER);
    if (!client) return REAL(bind)(descriptor, address, size);
    int domain = option_of(descriptor, SO_DOMAIN), type = option_of(descriptor, SO_TYPE);
    bool is_internet = domain == AF_INET || domain == AF_INET6;
    // The last run's connections linger in TIME_WAIT. A port that is listened on stays refused.
    if (is_internet && type == SOCK_STREAM)
        SYS(SYS_setsockopt, descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    int result = REAL(bind)(descriptor, address, size);
    if (result < 0) {
        if (errno == EADDRINUSE) client->run.has_met_address_in_use = true;
        return result;
    }
    if (domain == AF_UNIX) note_socket_file(address.__sockaddr_un__, size);
    if (type == SOCK_DGRAM && (is_internet || domain == AF_UNIX)) note_endpoint();
    return result;
}

EXPORT int listen(int descriptor, int backlog) {
    take_descriptor_step(STEP_IO, descriptor, "listen", CALLER);
    bool is_new = client && !option_of(descriptor, SO_ACCEPTCONN);
    int result = REAL(listen)(descriptor, backlog);
    if (is_new && result == 0) note_endpoint();
    if (is_new && result < 0 && errno == EADDRINUSE) client->run.has_met_address_in_use = true;
    return result;
}

static void let_client_catch_up(void) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    client_settle();
    descriptors_touched = true;
    probe_leave(thread);
}

int sockets_after_accept(int result) {
    if (client && controlled && result < 0) server_mode_note_empty_accept();
    if (!client || result < 0 || client_is(CLIENT_WAITING)) return result;
    client->run.has_contact = true;
    let_client_catch_up();
    return result;
}

ssize_t sockets_after_input(int descriptor, ssize_t result) {
    if (!client || result < 0 || client_is(CLIENT_WAITING)) return result;
    if (!client->run.has_contact && option_of(descriptor, SO_TYPE) == SOCK_DGRAM)
        client->run.has_contact = descriptor_is_outside(descriptor);
    if (result >= LARGE_INPUT && option_of(descriptor, SO_TYPE)) let_client_catch_up();
    return result;
}

EXPORT int recvmmsg(int descriptor, struct mmsghdr *messages, unsigned count, int flags,
                    struct timespec *timeout) {
    return (int)sockets_after_input(descriptor,
                                    REAL(recvmmsg)(descriptor, messages, count, flags, timeout));
}
