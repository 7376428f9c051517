// What the kernel says of a task, through /proc. A process of 0 means the caller's own.
#pragma once

#include "base/sys.h"

#include <sys/types.h>

// How long a thread may compute without reaching a hook before others run beside it.
#define BUSY_AFTER SECOND

// The state letter of proc_pid_stat(5), or 0 if it cannot be read.
char task_state(pid_t process, pid_t task);

// Time spent outside the kernel, to the tick.
uint64_t task_user_time(pid_t process, pid_t task);

// Whether the task waits, with no timeout, on a futex that no other process can wake; or, if asked,
// for a signal.
bool task_waits_forever(pid_t process, pid_t task, bool or_for_signal);

// Whether every task of another process waits on such a futex at one instant.
bool all_tasks_wait_forever(pid_t process);

// Whether only a related process can end the task's sleep: it waits for a child, a pipe or a futex.
bool task_waits_for_relative(pid_t task);

// Whether all its threads have ended, though it may not have been reaped.
bool process_has_ended(pid_t process);

// Of one of the caller's own threads.
uint64_t task_cpu_time(pid_t task);

// Reads a file of /proc/PROCESS/task/TASK as a string. Returns its length, or 0.
size_t task_read(pid_t process, pid_t task, const char *name, char *text, size_t capacity);
