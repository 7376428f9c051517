#include "hooks/libc/descriptor_table.h"

#include "base/real.h"
#include "hooks/libc/file_steps.h"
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
    if (dlsym(RTLD_DEFAULT, "io_uring_register_eventfd") || dlsym(RTLD_DEFAULT, "io_submit")) {
        origins_note_completions();
        channel->blind_spots |= BLIND_ASYNCHRONOUS_IO;
    }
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

static int after_duplicating(int descriptor, int duplicate, bool is_new) {
    struct thread *thread = duplicate < 0 || duplicate == descriptor ? NULL : probe_enter();
    if (!thread) return duplicate;
    descriptors_note_duplicate(descriptor, duplicate);
    if (is_new) record_fresh_descriptor(duplicate);
    probe_leave(thread);
    return duplicate;
}

// The number that is replaced is never closed meanwhile, so others may go on using it.
static void before_replacing(int descriptor, int duplicate, const char *call, uintptr_t pc) {
    take_descriptor_step(STEP_IO, descriptor, call, pc);
    take_descriptor_step(STEP_IO, duplicate, call, pc);
    if (self && descriptor != duplicate && SYS(SYS_fcntl, descriptor, F_GETFD) >= 0)
        before_closing(duplicate);
}

EXPORT int dup(int descriptor) {
    take_descriptor_step(STEP_IO, descriptor, "dup", CALLER);
    return after_duplicating(descriptor, REAL(dup)(descriptor), true);
}

EXPORT int dup2(int descriptor, int duplicate) {
    before_replacing(descriptor, duplicate, "dup2", CALLER);
    return after_duplicating(descriptor, REAL(dup2)(descriptor, duplicate), false);
}

EXPORT int dup3(int descriptor, int duplicate, int flags) {
    before_replacing(descriptor, duplicate, "dup3", CALLER);
    return after_duplicating(descriptor, REAL(dup3)(descriptor, duplicate, flags), false);
}

enum event_kind kind_of_setting_close_on_exec(int descriptor) {
    return self && SYS(SYS_fcntl, descriptor, F_GETFD) == 0 ? STEP_CLOSE_ON_EXEC : STEP_IO;
}

static bool locks_file(int command) {
    return command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
           command == F_OFD_SETLKW;
}

EXPORT int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    enum event_kind kind = locks_file(command) ? STEP_FILE_WRITE : STEP_IO;
    if (command == F_SETFD && (argument & FD_CLOEXEC))
        kind = kind_of_setting_close_on_exec(descriptor);
    // This is how a program asks whether a descriptor is open.
    if (command != F_GETFD) take_descriptor_step(kind, descriptor, "fcntl", CALLER);
    int result = REAL(fcntl)(descriptor, command, argument);
    bool duplicates = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
    return duplicates ? after_duplicating(descriptor, result, true) : result;
}

ALIAS(fcntl64, fcntl);

EXPORT int pipe2(int ends[2], int flags) {
    int result = REAL(pipe2)(ends, flags);
    if (result == 0 && controlled) origins_note_own_pipe(ends);
    for (int i = 0; i < 2 && result == 0; i++) file_note_opened(ends[i], 0);
    return result;
}

EXPORT int pipe(int ends[2]) { return pipe2(ends, 0); }
