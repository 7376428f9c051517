#include "sched/descriptor_origins.h"

#include "base/real.h"
#include "ipc/processes.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum { TRACKED_DESCRIPTORS = 1 << 14 };

// Of the descriptors that have no file type.
enum kind { KIND_UNKNOWN, KIND_COUNTER, KIND_SET, KIND_SIGNALS, KIND_OUTSIDE };

struct origin {
    uint32_t own_pipe; // its inode, since the C library also closes descriptors unseen
    uint32_t file;     // see hooks/libc/file_steps.h
    uint8_t kind;
    bool is_linked; // an epoll set that can also be waited for under another number
};

static struct origin origins[TRACKED_DESCRIPTORS];
static unsigned origins_used;
static bool counters_are_outside, sets_are_outside;

static struct origin *origin_of(int descriptor) {
    if (descriptor < 0 || descriptor >= TRACKED_DESCRIPTORS) return NULL;
    origins_used = MAX(origins_used, (unsigned)descriptor + 1);
    return &origins[descriptor];
}

static bool is_own_socket_pair(int descriptor) {
    struct ucred peer = {0};
    socklen_t length = sizeof peer;
    return SYS(SYS_getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.pid == SYS(SYS_getpid);
}

// Only related processes can share what has no name, and they are part of the run.
static bool is_nameless(int descriptor) {
    struct statfs system = {0};
    if (SYS(SYS_fstatfs, descriptor, &system) == 0 && system.f_type == PIPEFS_MAGIC) return true;
    struct sockaddr address = {0};
    socklen_t own = sizeof address, peer = sizeof address;
    return SYS(SYS_getsockname, descriptor, &address, &own) == 0 && own == sizeof(sa_family_t) &&
           SYS(SYS_getpeername, descriptor, &address, &peer) == 0 && peer == own;
}

// The kernel itself makes the rest ready: io_uring, inotify, pidfd, userfaultfd and so on.
static enum kind ask_kind(int descriptor) {
    char path[sizeof "/proc/thread-self/fd/99999"] = "/proc/thread-self/fd/", target[32] = "";
    char *end = path + sizeof "/proc/thread-self/fd/" - 1;
    for (int unit = 10000; unit > 0; unit /= 10)
        if (descriptor >= unit || unit == 1) *end++ = (char)('0' + descriptor / unit % 10);
    // A server may have left /proc behind in a chroot.
    if (SYS(SYS_readlink, path, target, sizeof target - 1) < 0) return KIND_SET;
    if (REAL(strcmp)(target, "anon_inode:[eventfd]") == 0) return KIND_COUNTER;
    if (REAL(strcmp)(target, "anon_inode:[eventpoll]") == 0) return KIND_SET;
    return REAL(strcmp)(target, "anon_inode:[signalfd]") == 0 ? KIND_SIGNALS : KIND_OUTSIDE;
}

bool descriptor_is_outside(int descriptor) {
    struct origin *origin = origin_of(descriptor);
    if (!origin) return descriptor >= 0;
    struct stat file = {0};
    if (SYS(SYS_fstat, descriptor, &file) < 0) return false;
    if (!(file.st_mode & S_IFMT)) {
        if (origin->kind == KIND_UNKNOWN) origin->kind = ask_kind(descriptor);
        return origin->kind == KIND_OUTSIDE || (origin->kind == KIND_SET && sets_are_outside) ||
               (origin->kind == KIND_COUNTER && counters_are_outside);
    }
    if (S_ISFIFO(file.st_mode) && origin->own_pipe == file.st_ino) return false;
    if (processes_are_several() && is_nameless(descriptor)) return false;
    return !S_ISSOCK(file.st_mode) || !is_own_socket_pair(descriptor);
}

void origins_note_own_pipe(const int ends[2]) {
    struct stat file = {0};
    SYS(SYS_fstat, ends[0], &file);
    for (int i = 0; i < 2; i++) {
        struct origin *origin = origin_of(ends[i]);
        if (origin) *origin = (struct origin){.own_pipe = file.st_ino};
    }
}

void origins_note_file(int descriptor, uint32_t file) {
    struct origin *origin = origin_of(descriptor);
    if (origin) origin->file = file;
}

uint32_t origins_file_of(int descriptor) {
    return (unsigned)descriptor < TRACKED_DESCRIPTORS ? origins[descriptor].file : 0;
}

void origins_note_member(int epoll_set, int member) {
    struct origin *set = origin_of(epoll_set), *added = origin_of(member);
    if (added) added->is_linked = true;
    if (!set || !descriptor_is_outside(member)) return;
    set->kind = KIND_OUTSIDE;
    sets_are_outside |= set->is_linked;
}

void origins_note_duplicate(int descriptor, int duplicate) {
    struct origin *from = origin_of(descriptor), *to = origin_of(duplicate);
    if (from) from->is_linked = true;
    if (from && to) *to = *from;
}

void origins_note_completions(void) { counters_are_outside = sets_are_outside = true; }

void origins_forget(unsigned first, unsigned last) {
    for (unsigned each = first; each <= last && each < origins_used; each++)
        origins[each] = (struct origin){0};
}
