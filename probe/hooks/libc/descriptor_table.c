#include "hooks/libc/descriptor_table.h"

#include "base/real.h"
#include "hooks/libc/preparation.h"
#include "hooks/libc/waiting.h"
#include "sched/descriptors.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

static void release_in_child(void) { descriptors_release(NULL); }

void descriptor_table_prepare(void) {
    pthread_atfork(NULL, NULL, release_in_child);
    // liburing and libaio make their system calls inline, where they cannot be seen.
    if (dlsym(RTLD_DEFAULT, "io_uring_register_eventfd") || dlsym(RTLD_DEFAULT, "io_submit"))
        origins_note_completions();
    dlerror();
}

void before_closing(int descriptor) {
    struct thread *thread = descriptor < 0 ? NULL : probe_enter();
    if (!thread) return;
    descriptors_keep_for_waiters(descriptor);
    descriptors_note_closing(descriptor, descriptor);
    probe_leave(thread);
}

static void before_closing_range(unsigned first, unsigned last) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    descriptors_note_closing(first, last);
    probe_leave(thread);
}

EXPORT int close_range(unsigned first, unsigned last, int flags) {
    if (!(flags & CLOSE_RANGE_CLOEXEC)) before_closing_range(first, last);
    return REAL(close_range)(first, last, flags);
}

EXPORT void closefrom(int first) {
    before_closing_range(MAX(first, 0), UINT_MAX);
    REAL(closefrom)(first);
}

static int after_duplicating(int descriptor, int duplicate) {
    struct thread *thread = duplicate < 0 || duplicate == descriptor ? NULL : probe_enter();
    if (!thread) return duplicate;
    descriptors_note_duplicate(descriptor, duplicate);
    probe_leave(thread);
    return duplicate;
}

static void before_replacing(int descriptor, int duplicate) {
    if (self && descriptor != duplicate && SYS(SYS_fcntl, descriptor, F_GETFD) >= 0)
        before_closing(duplicate);
}

EXPORT int dup(int descriptor) { return after_duplicating(descriptor, REAL(dup)(descriptor)); }

EXPORT int dup2(int descriptor, int duplicate) {
    before_replacing(descriptor, duplicate);
    return after_duplicating(descriptor, REAL(dup2)(descriptor, duplicate));
}

EXPORT int dup3(int descriptor, int duplicate, int flags) {
    before_replacing(descriptor, duplicate);
    return after_duplicating(descriptor, REAL(dup3)(descriptor, duplicate, flags));
}

EXPORT int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    int result = REAL(fcntl)(descriptor, command, va_arg(rest, long));
    va_end(rest);
    bool duplicates = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
    return duplicates ? after_duplicating(descriptor, result) : result;
}

ALIAS(fcntl64, fcntl);

EXPORT int pipe2(int ends[2], int flags) {
    int result = REAL(pipe2)(ends, flags);
    if (result == 0 && controlled) origins_note_own_pipe(ends);
    return result;
}

EXPORT int pipe(int ends[2]) { return pipe2(ends, 0); }
