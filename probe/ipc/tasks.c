#include "ipc/tasks.h"

#include "ipc/client.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

// A process that has changed its user is not dumpable, which gives its files in /proc to root.
static long open_own(const char *path) {
    long file = SYS(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (file != -EACCES || SYS(SYS_prctl, PR_GET_DUMPABLE) == 1) return file;
    SYS(SYS_prctl, PR_SET_DUMPABLE, 1);
    file = SYS(SYS_open, path, O_RDONLY | O_CLOEXEC);
    SYS(SYS_prctl, PR_SET_DUMPABLE, 0);
    return file;
}

size_t task_read(pid_t process, pid_t task, const char *name, char *text, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process ? process : (pid_t)SYS(SYS_getpid),
             task, name);
    text[0] = '\0';
    long file = process ? SYS(SYS_open, path, O_RDONLY | O_CLOEXEC) : open_own(path);
    if (file < 0) return 0;
    long length = SYS(SYS_read, file, text, capacity - 1);
    SYS(SYS_close, file);
    if (length <= 0) return 0;
    text[length] = '\0';
    return length;
}

char task_state(pid_t process, pid_t task) {
    char text[64];
    // A server may have used up its descriptors, or left /proc behind in a chroot.
    if (!task_read(process, task, "stat", text, sizeof text) && client && !process)
        snprintf(text, MIN(sizeof text, client_ask(ORDER_READ_STAT, task, 0) + 1), "%s",
                 client->answer);
    // The task's name, which may itself hold brackets, comes just before the state.
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] ? name_end[2] : 0;
}

uint64_t task_user_time(pid_t process, pid_t task) {
    // proc_pid_stat(5): the state is field 3, and utime field 14, in ticks of 10 ms on x86-64.
    enum { FIELDS_FROM_NAME = 12 };
    char text[256];
    task_read(process, task, "stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME; i++) field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) * 10 * MILLISECOND : 0;
}

struct system_call {
    long number; // negative if it is not known
    unsigned long arguments[4];
};

static struct system_call call_of(pid_t process, pid_t task) {
    char text[256], *rest = text;
    struct system_call call = {.number = -1};
    if (!task_read(process, task, "syscall", text, sizeof text) || *text == 'r') return call;
    call.number = strtol(rest, &rest, 10);
    for (int i = 0; i < 4; i++) call.arguments[i] = strtoul(rest, &rest, 16);
    return call;
}

static bool is_endless_futex_wait(const struct system_call *call) {
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    return call->number == SYS_futex &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !call->arguments[3];
}

bool task_waits_forever(pid_t process, pid_t task, bool or_for_signal) {
    struct system_call call = call_of(process, task);
    bool awaits_signal = (call.number == SYS_rt_sigtimedwait && !call.arguments[2]) ||
                         call.number == SYS_rt_sigsuspend;
    return (is_endless_futex_wait(&call) && (call.arguments[1] & FUTEX_PRIVATE_FLAG)) ||
           (or_for_signal && awaits_signal);
}

static bool is_nameless_pipe(pid_t task, int descriptor) {
    char path[64], target[sizeof "pipe:"] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", task, descriptor);
    SYS(SYS_readlink, path, target, sizeof target - 1);
    return strcmp(target, "pipe:") == 0;
}

bool task_waits_for_relative(pid_t task) {
    struct system_call call = call_of(task, task);
    switch (call.number) {
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend: // as a shell waits for its jobs
        return true;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
        return is_nameless_pipe(task, (int)call.arguments[0]);
    default:
        return is_endless_futex_wait(&call) || task_state(task, task) == 'Z';
    }
}

bool process_has_ended(pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    struct stat tasks = {0};
    if (SYS(SYS_stat, path, &tasks) < 0) return true;
    // The folder has two links and one for each task. A first thread that ends stays as a zombie.
    return tasks.st_nlink <= 3 && task_state(process, process) == 'Z';
}

bool all_tasks_wait_forever(pid_t process) {
    clockid_t cpu_clock;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *tasks = clock_getcpuclockid(process, &cpu_clock) ? NULL : opendir(path);
    if (!tasks) return false;
    // Tasks are read one by one, so the picture is true only if none ran meanwhile.
    uint64_t cpu_time = sys_clock(cpu_clock);
    bool all = true;
    for (struct dirent *entry; all && (entry = readdir(tasks));) {
        pid_t task = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!task) continue;
        char state = task_state(process, task);
        all = state == 'Z' || (state == 'S' && task_waits_forever(process, task, false));
    }
    closedir(tasks);
    return all && sys_clock(cpu_clock) == cpu_time;
}

uint64_t task_cpu_time(pid_t task) {
    // The kernel's encoding, which pthread_getcpuclockid also uses: per thread, scheduler time.
    return sys_clock((clockid_t)(~(unsigned)task << 3) | 6);
}
