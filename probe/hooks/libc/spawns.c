#include "hooks/libc/spawns.h"

#include "base/real.h"
#include "hooks/libc/process.h"
#include "ipc/clock.h"
#include "ipc/processes.h"
#include "sched/turn.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define PROBE_FILE "/libdeadheat.so"
#define PRELOAD_IS "LD_PRELOAD="

// The kernel's limit for one argument or variable.
enum { LONGEST_WORD = 128 << 10 };

static char channel_setting[256], probe_path[256];

void spawns_prepare(const char *folder) {
    snprintf(channel_setting, sizeof channel_setting, CHANNEL_VARIABLE "=%s", folder);
    snprintf(probe_path, sizeof probe_path, "%s" PROBE_FILE, folder);
}

// Deadheat put the probe first.
void spawns_hide_variables(void) {
    unsetenv(CHANNEL_VARIABLE);
    const char *libraries = getenv("LD_PRELOAD");
    const char *probe = libraries ? strstr(libraries, PROBE_FILE) : NULL;
    const char *rest = probe ? strchr(probe, ':') : NULL;
    if (rest) setenv("LD_PRELOAD", rest + 1, true);
    if (probe && !rest) unsetenv("LD_PRELOAD");
}

void spawns_keep_probe_back(void) { probe_path[0] = 0; }

// After a change of user or of root, the loader would only complain.
static bool passes_probe_on(void) {
    return follows_children && SYS(SYS_access, probe_path, R_OK) == 0;
}

static size_t count_of(char *const *words) {
    size_t count = 0;
    while (words && words[count]) count++;
    return count;
}

// What follows the start; null if the text starts otherwise.
static char *after(char *text, const char *start) {
    while (*start && *text == *start) text++, start++;
    return *start ? NULL : text;
}

static char *value_in(char *const *variables, const char *name_is) {
    char *value = NULL;
    for (size_t i = count_of(variables); i > 0 && !value; i--)
        value = after(variables[i - 1], name_is);
    return value;
}

// The probe's own string functions would count as the program's accesses.
static char *append(char *end, const char *text) {
    while ((*end = *text++)) end++;
    return end;
}

static size_t room_for_preload(char *const *variables) {
    const char *others = value_in(variables, PRELOAD_IS);
    return sizeof PRELOAD_IS + sizeof probe_path + (others ? REAL(strlen)(others) : 0);
}

static char *const *with_probe(char *const *variables, char **copy, char *preload) {
    const char *others = value_in(variables, PRELOAD_IS);
    bool has_probe = others && REAL(strstr)(others, PROBE_FILE);
    if (!passes_probe_on()) return variables;
    size_t count = 0;
    for (char *const *each = variables; each && *each; each++)
        if (has_probe || !after(*each, PRELOAD_IS)) copy[count++] = *each;
    if (!has_probe) {
        char *end = append(append(copy[count++] = preload, PRELOAD_IS), probe_path);
        if (others) append(append(end, ":"), others);
    }
    if (!value_in(variables, CHANNEL_VARIABLE "=")) copy[count++] = channel_setting;
    copy[count] = NULL;
    return copy;
}

// The copy lies on the stack, because the child of a fork may not be able to allocate.
#define WITH_PROBE(variables)                                                                      \
    with_probe(variables, __builtin_alloca((count_of(variables) + 3) * sizeof(char *)),            \
               __builtin_alloca(room_for_preload(variables)))

static bool is_in_own_process(void) {
    return follows_children && controlled && own_place->pid == SYS(SYS_getpid);
}

// An alarm outlives the program that set it, so it becomes a real one.
static void before_execution(void) {
    struct thread *thread = is_in_own_process() ? probe_enter() : NULL;
    if (!thread) return;
    uint64_t deadline = channel->watch.alarm_deadline;
    struct timespec left = to_timespec(deadline - MIN(deadline, clock_now()) + MICROSECOND);
    struct itimerval alarm = {.it_value = {left.tv_sec, left.tv_nsec / (long)MICROSECOND}};
    if (deadline) SYS(SYS_setitimer, ITIMER_REAL, &alarm, NULL);
    STORE(own_place->is_executing, true);
    probe_leave(thread);
}

static int after_failed_execution(int result) {
    if (!is_in_own_process()) return result;
    STORE(own_place->is_executing, false);
    SYS(SYS_setitimer, ITIMER_REAL, &(struct itimerval){0}, NULL);
    return result;
}

#define EXECUTING(name, parameters, arguments)                                                     \
    EXPORT int name parameters {                                                                   \
        before_execution();                                                                        \
        return after_failed_execution(REAL(name) arguments);                                       \
    }

EXECUTING(execve, (const char *path, char *const *words, char *const *variables),
          (path, words, WITH_PROBE(variables)))
EXECUTING(execvpe, (const char *name, char *const *words, char *const *variables),
          (name, words, WITH_PROBE(variables)))
EXECUTING(fexecve, (int file, char *const *words, char *const *variables),
          (file, words, WITH_PROBE(variables)))
EXECUTING(execveat,
          (int folder, const char *path, char *const *words, char *const *variables, int flags),
          (folder, path, words, WITH_PROBE(variables), flags))

EXPORT int execv(const char *path, char *const *words) { return execve(path, words, environ); }

EXPORT int execvp(const char *name, char *const *words) { return execvpe(name, words, environ); }

#define LISTING(name, call, variables)                                                             \
    EXPORT int name(const char *file, const char *first, ...) {                                    \
        va_list rest;                                                                              \
        size_t count = 1;                                                                          \
        va_start(rest, first);                                                                     \
        while (va_arg(rest, char *)) count++;                                                      \
        va_end(rest);                                                                              \
        char *words[count + 1];                                                                    \
        words[0] = (char *)first;                                                                  \
        va_start(rest, first);                                                                     \
        for (size_t i = 1; i <= count; i++) words[i] = va_arg(rest, char *);                       \
        char *const *given = variables;                                                            \
        va_end(rest);                                                                              \
        return call(file, words, given);                                                           \
    }

LISTING(execl, execve, environ)
LISTING(execlp, execvpe, environ)
LISTING(execle, execve, va_arg(rest, char *const *))

#define SPAWNING(name)                                                                             \
    EXPORT int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, char *const words[],                      \
                    char *const variables[]) {                                                     \
        process_take_fork_step(false, #name, CALLER);                                              \
        return REAL(name)(child, file, actions, attributes, words, WITH_PROBE(variables));         \
    }

SPAWNING(posix_spawn)
SPAWNING(posix_spawnp)

// The C library starts its shell past the functions above, so the shell is told to set the two.
static size_t room_for_command(const char *command) {
    return 3 * sizeof probe_path + (command ? REAL(strnlen)(command, LONGEST_WORD) : 0);
}

static const char *with_exports(const char *command, char *copy) {
    if (!command || !passes_probe_on() || room_for_command(command) > LONGEST_WORD ||
        value_in(environ, CHANNEL_VARIABLE "="))
        return command;
    const char *parts[] = {"export LD_PRELOAD=", probe_path, "${LD_PRELOAD:+:$LD_PRELOAD} ",
                           channel_setting,      "; ",       command};
    char *end = copy;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) end = append(end, parts[i]);
    return copy;
}

EXPORT int system(const char *command) {
    process_take_fork_step(false, "system", CALLER);
    return REAL(system)(with_exports(command, __builtin_alloca(room_for_command(command))));
}

EXPORT FILE *popen(const char *command, const char *mode) {
    process_take_fork_step(false, "popen", CALLER);
    return REAL(popen)(with_exports(command, __builtin_alloca(room_for_command(command))), mode);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the loader's name for the place of argc.
extern long *__libc_stack_end;

// gcc's AddressSanitizer calls this first, and then refuses to run behind a preloaded library. So
// the program starts again without the probe. The C library is not ready yet.
EXPORT const char *__asan_default_options(void) {
    char **words = (char **)__libc_stack_end + 1, **variables = words + *__libc_stack_end + 1;
    char *libraries = value_in(variables, PRELOAD_IS), *end = libraries;
    while (end && *end && *end != ':' && !after(end, PROBE_FILE)) end++;
    if (!end || *end != '/') return "";
    fill_bytes(libraries, ':', after(end, PROBE_FILE) - libraries);
    SYS(SYS_execve, "/proc/self/exe", words, variables);
    return "";
}
