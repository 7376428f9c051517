// The calls that give a file's status, whose times must follow the virtual clock.
#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "ipc/file_times.h"
#include "sched/access.h"

#include <sys/stat.h>

// With an empty path, the call is on the folder's descriptor itself.
static void take_step(int descriptor, const char *path, const char *call, uintptr_t pc) {
    if (!take_path_step(STEP_FILE_READ, path, NULL, call, pc))
        take_descriptor_step(STEP_FILE_READ, descriptor, call, pc);
}

static int after_call(int result, void *status, size_t size, uintptr_t pc) {
    if (result != 0) file_note_error();
    if (result == 0) access_range(status, size, STEP_WRITE, pc);
    return result;
}

// Programs that were built before glibc 2.33 call the second, with a version that makes no change.
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define LISTED(...) __VA_ARGS__
#define STATUS_CALL(name, old_name, descriptor, path, parameters, arguments)                       \
    static int name##_from(uintptr_t pc, LISTED parameters) {                                      \
        take_step(descriptor, path, #name, pc);                                                    \
        int result = REAL(name) arguments;                                                         \
        if (result == 0)                                                                           \
            file_times_translate(&status->st_atim, &status->st_mtim, &status->st_ctim, NULL);      \
        return after_call(result, status, sizeof *status, pc);                                     \
    }                                                                                              \
    EXPORT int name parameters { return name##_from(CALLER, LISTED arguments); }                   \
    EXPORT int old_name(UNUSED int version, LISTED parameters) {                                   \
        return name##_from(CALLER, LISTED arguments);                                              \
    }

#define STATUS_CALLS(bits)                                                                         \
    STATUS_CALL(stat##bits, __xstat##bits, -1, path,                                               \
                (const char *path, struct stat##bits *status), (path, status))                     \
    STATUS_CALL(lstat##bits, __lxstat##bits, -1, path,                                             \
                (const char *path, struct stat##bits *status), (path, status))                     \
    STATUS_CALL(fstat##bits, __fxstat##bits, file, NULL, (int file, struct stat##bits *status),    \
                (file, status))                                                                    \
    STATUS_CALL(fstatat##bits, __fxstatat##bits, folder, path,                                     \
                (int folder, const char *path, struct stat##bits *status, int flags),              \
                (folder, path, status, flags))
// NOLINTEND(bugprone-macro-parentheses)

STATUS_CALLS()
STATUS_CALLS(64)

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    uintptr_t pc = CALLER;
    take_step(folder, path, "statx", pc);
    int result = REAL(statx)(folder, path, flags, mask, status);
    if (result != 0) return after_call(result, status, 0, pc);
    struct statx_timestamp *stamps[] = {&status->stx_atime, &status->stx_mtime, &status->stx_ctime,
                                        &status->stx_btime};
    struct timespec times[4];
    for (int i = 0; i < 4; i++) times[i] = (struct timespec){stamps[i]->tv_sec, stamps[i]->tv_nsec};
    file_times_translate(&times[0], &times[1], &times[2], &times[3]);
    for (int i = 0; i < 4; i++) {
        stamps[i]->tv_sec = times[i].tv_sec;
        stamps[i]->tv_nsec = times[i].tv_nsec;
    }
    return after_call(0, status, sizeof *status, pc);
}
