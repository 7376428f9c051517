// The process as a whole: its end, its processors and its randomness.
#pragma once

#include "base/sys.h"

// From now on the calling process runs as it would without the probe.
void process_leave_control(void);

// For any call that starts a process. The child gets every descriptor, and perhaps the memory too.
void process_take_fork_step(bool copies_memory, const char *call, uintptr_t pc);

// This process's exit status is to stand for that of a script which ends with 0.
void process_count_status(void);

// Keeps the run on one processor, where passing the turn costs least.
void process_pin(void);

// With this variable the runs begin when Deadheat's pytest plugin says so.
#define LATE_START_VARIABLE "DEADHEAT_STARTS_LATE"
