#include "ipc/process_tree.h"

#include "base/kill.h"
#include "ipc/tasks.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { LIST_BYTES = 4096, MAX_RANKED = 4096 };

static pid_t ranked[MAX_RANKED];
static size_t ranked_count, process_count;

static bool children_sleep(pid_t process, pid_t task, pid_t except, uint64_t *work);

static bool sleeps(pid_t process, uint64_t *work) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    clockid_t cpu_clock;
    DIR *tasks = clock_getcpuclockid(process, &cpu_clock) ? NULL : opendir(path);
    if (!tasks) return false;
    process_count++;
    *work += scramble(sys_clock(cpu_clock));
    bool all = true;
    for (struct dirent *entry; all && (entry = readdir(tasks));) {
        pid_t task = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!task) continue;
        if (ranked_count < MAX_RANKED) ranked[ranked_count++] = task;
        char state = task_state(process, task);
        all = state != 'R' && state != 'D' && children_sleep(process, task, 0, work);
    }
    closedir(tasks);
    return all;
}

static bool children_sleep(pid_t process, pid_t task, pid_t except, uint64_t *work) {
    char children[LIST_BYTES], *rest = children;
    task_read(process, task, "children", children, sizeof children);
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0 && *rest == ' ';)
        if (child != except && !sleeps(child, work)) return false;
    return true;
}

bool process_tree_is_quiescent(pid_t except) {
    // Tasks are read one by one, so the picture is true only if none ran meanwhile.
    static uint64_t last_work;
    uint64_t work = 1, earlier = last_work;
    pid_t own = (pid_t)SYS(SYS_getpid);
    ranked_count = process_count = 0;
    last_work = children_sleep(own, own, except, &work) ? work : 0;
    return last_work && last_work == earlier;
}

size_t process_tree_rank(pid_t task) {
    size_t rank = 0;
    while (rank < ranked_count && ranked[rank] != task) rank++;
    return rank;
}

size_t process_tree_size(void) { return process_count; }

bool process_tree_awaits_outside(void) {
    for (size_t i = 0; i < ranked_count; i++)
        if (!task_waits_for_relative(ranked[i])) return true;
    return ranked_count == MAX_RANKED;
}

// In a new pid namespace that has kept the old /proc, the ids there name other processes than here.
static bool is_in_namespace_of_proc(pid_t own) {
    char id[16] = "";
    SYS(SYS_readlink, "/proc/self", id, sizeof id - 1);
    return strtol(id, NULL, 10) == own;
}

bool process_tree_has(pid_t process) {
    pid_t own = (pid_t)SYS(SYS_getpid);
    char stat[128];
    while (process > 1 && task_read(process, process, "stat", stat, sizeof stat)) {
        // The parent follows the name and the state: "7 (name) S 6".
        const char *name_end = strrchr(stat, ')');
        process = name_end ? (pid_t)strtol(name_end + 3, NULL, 10) : 0;
        if (process == own) return is_in_namespace_of_proc(own);
    }
    return false;
}

void process_tree_kill(void) {
    pid_t own = (pid_t)SYS(SYS_getpid);
    while (waitpid(-1, NULL, WNOHANG | __WALL) >= 0 && is_in_namespace_of_proc(own)) {
        char children[LIST_BYTES], *rest = children;
        if (!task_read(own, own, "children", children, sizeof children)) return;
        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0 && *rest == ' ';) {
            kill_process(child, SIGKILL);
            waitpid(child, NULL, __WALL);
        }
    }
}
