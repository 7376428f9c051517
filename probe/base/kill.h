// Every signal that the probe sends for its own ends passes through here. Those that the program
// asks for do not. An id may come from memory that the program can write, and kill(2) takes 0 and
// less for a whole group, or for every process of the user's.
#pragma once

#include "base/sys.h"

#include <errno.h>

enum kill_scope { KILL_PROCESS, KILL_GROUP, KILL_TASK };

// The ids are wide, so that none becomes another by being cut to a pid_t.
static inline long guarded_kill(enum kill_scope scope, int64_t process, int64_t task, int signal) {
    // The group of process 1 would be written -1.
    if (process < (scope == KILL_GROUP ? 2 : 1) || process > INT32_MAX) return -EINVAL;
    if (scope != KILL_TASK) return SYS(SYS_kill, scope == KILL_GROUP ? -process : process, signal);
    return task < 1 || task > INT32_MAX ? -EINVAL : SYS(SYS_tgkill, process, task, signal);
}

static inline long kill_process(int64_t process, int signal) {
    return guarded_kill(KILL_PROCESS, process, 0, signal);
}

static inline long kill_group(int64_t leader, int signal) {
    return guarded_kill(KILL_GROUP, leader, 0, signal);
}

static inline long kill_task(int64_t process, int64_t task, int signal) {
    return guarded_kill(KILL_TASK, process, task, signal);
}
