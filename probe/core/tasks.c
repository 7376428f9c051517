#include "core/tasks.h"

#include "core/client.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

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

bool task_waits_forever(pid_t process, pid_t task) {
    char text[256], *rest = text;
    if (!task_read(process, task, "syscall", text, sizeof text)) return false;
    if (strtol(rest, &rest, 10) != SYS_futex) return false;
    unsigned long arguments[4];
    for (int i = 0; i < 4; i++) arguments[i] = strtoul(rest, &rest, 16);
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
           (arguments[1] & FUTEX_PRIVATE_FLAG) && !arguments[3];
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
        all = state == 'Z' || (state == 'S' && task_waits_forever(process, task));
    }
    closedir(tasks);
    return all && sys_clock(cpu_clock) == cpu_time;
}

uint64_t task_cpu_time(pid_t task) {
    // The kernel's encoding, which pthread_getcpuclockid also uses: per thread, scheduler time.
    return sys_clock((clockid_t)(~(unsigned)task << 3) | 6);
}
