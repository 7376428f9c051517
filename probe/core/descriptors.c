#include "core/descriptors.h"

#include "core/client.h"
#include "core/processes.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum { TRACKED_DESCRIPTORS = 1 << 14, MAX_SLEEP_DESCRIPTORS = 256 };
enum origin { ORIGIN_UNKNOWN, ORIGIN_OWN_PIPE, ORIGIN_OUTSIDE_SET };

bool descriptors_touched;

static uint8_t origins[TRACKED_DESCRIPTORS];

static void note(int descriptor, enum origin origin) {
    if (descriptor >= 0 && descriptor < TRACKED_DESCRIPTORS && origins[descriptor] != origin)
        origins[descriptor] = origin;
}

void descriptor_note_own_pipe(int descriptor) { note(descriptor, ORIGIN_OWN_PIPE); }

void descriptor_note_outside_set(int descriptor) { note(descriptor, ORIGIN_OUTSIDE_SET); }

void descriptor_forget(int descriptor) { note(descriptor, ORIGIN_UNKNOWN); }

static bool is_own_socket_pair(int descriptor) {
    struct ucred peer = {0};
    socklen_t length = sizeof peer;
    return SYS(SYS_getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.pid == SYS(SYS_getpid);
}

// Only relatives can share what has no name, and they are part of the run.
static bool is_nameless(int descriptor) {
    struct statfs system = {0};
    if (SYS(SYS_fstatfs, descriptor, &system) == 0 && system.f_type == PIPEFS_MAGIC) return true;
    struct sockaddr address = {0};
    socklen_t own = sizeof address, peer = sizeof address;
    return SYS(SYS_getsockname, descriptor, &address, &own) == 0 && own == sizeof(sa_family_t) &&
           SYS(SYS_getpeername, descriptor, &address, &peer) == 0 && peer == own;
}

bool descriptor_is_outside(int descriptor) {
    if (descriptor < 0) return false;
    if (descriptor >= TRACKED_DESCRIPTORS) return true;
    if (origins[descriptor] != ORIGIN_UNKNOWN) return origins[descriptor] == ORIGIN_OUTSIDE_SET;
    if (processes_are_several() && is_nameless(descriptor)) return false;
    struct stat file = {0};
    if (SYS(SYS_fstat, descriptor, &file) < 0) return false;
    if (S_ISSOCK(file.st_mode)) return !is_own_socket_pair(descriptor);
    // An eventfd, an epoll set and their kin have no file type.
    return (file.st_mode & S_IFMT) != 0;
}

bool descriptors_ready(struct pollfd *descriptors, size_t count) {
    return count > 0 && SYS(SYS_poll, descriptors, count, 0) != 0;
}

static bool awaits_descriptors(const struct thread *thread) {
    return thread->state == THREAD_BLOCKED && !thread->wait.woken && thread->wait.descriptor_count;
}

bool descriptors_wake_ready(void) {
    bool any = false;
    descriptors_touched = false;
    EACH_LIVE(thread) {
        if (awaits_descriptors(thread) &&
            descriptors_ready(thread->wait.descriptors, thread->wait.descriptor_count))
            any = thread->wait.woken = true;
    }
    return any;
}

void descriptors_sleep(uint64_t length) {
    static struct pollfd all[MAX_SLEEP_DESCRIPTORS];
    size_t count = 0;
    EACH_LIVE(thread) {
        if (!awaits_descriptors(thread)) continue;
        for (size_t i = 0; i < thread->wait.descriptor_count && count < MAX_SLEEP_DESCRIPTORS; i++)
            all[count++] = thread->wait.descriptors[i];
    }
    if (length > 0) client_let_sleep();
    struct timespec timeout = to_timespec(length);
    // Threads may share descriptors, so there can be more than a lowered RLIMIT_NOFILE allows.
    if (SYS(SYS_ppoll, all, count, &timeout, NULL, 0) == -EINVAL) sys_sleep(length);
}
