// The calls that give a file's times. They are no steps.
#include "base/real.h"
#include "ipc/file_times.h"

#include <sys/stat.h>

#define WITH_TIMES(name, parameters, arguments)                                                    \
    EXPORT int name parameters {                                                                   \
        int result = REAL(name) arguments;                                                         \
        if (result == 0)                                                                           \
            file_times_translate(&status->st_atim, &status->st_mtim, &status->st_ctim, NULL);      \
        return result;                                                                             \
    }

// Programs that were built before glibc 2.33 call those with a version. It takes 0 and 1 alike.
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define STATUS_CALLS(bits)                                                                         \
    WITH_TIMES(stat##bits, (const char *path, struct stat##bits *status), (path, status))          \
    WITH_TIMES(lstat##bits, (const char *path, struct stat##bits *status), (path, status))         \
    WITH_TIMES(fstat##bits, (int file, struct stat##bits *status), (file, status))                 \
    WITH_TIMES(fstatat##bits,                                                                      \
               (int folder, const char *path, struct stat##bits *status, int flags),               \
               (folder, path, status, flags))                                                      \
    EXPORT int __xstat##bits(UNUSED int version, const char *path, struct stat##bits *status) {    \
        return stat##bits(path, status);                                                           \
    }                                                                                              \
    EXPORT int __lxstat##bits(UNUSED int version, const char *path, struct stat##bits *status) {   \
        return lstat##bits(path, status);                                                          \
    }                                                                                              \
    EXPORT int __fxstat##bits(UNUSED int version, int file, struct stat##bits *status) {           \
        return fstat##bits(file, status);                                                          \
    }                                                                                              \
    EXPORT int __fxstatat##bits(UNUSED int version, int folder, const char *path,                  \
                                struct stat##bits *status, int flags) {                            \
        return fstatat##bits(folder, path, status, flags);                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

STATUS_CALLS()
STATUS_CALLS(64)

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    int result = REAL(statx)(folder, path, flags, mask, status);
    if (result != 0) return result;
    struct statx_timestamp *stamps[] = {&status->stx_atime, &status->stx_mtime, &status->stx_ctime,
                                        &status->stx_btime};
    struct timespec times[4];
    for (int i = 0; i < 4; i++) times[i] = (struct timespec){stamps[i]->tv_sec, stamps[i]->tv_nsec};
    file_times_translate(&times[0], &times[1], &times[2], &times[3]);
    for (int i = 0; i < 4; i++) {
        stamps[i]->tv_sec = times[i].tv_sec;
        stamps[i]->tv_nsec = times[i].tv_nsec;
    }
    return 0;
}
