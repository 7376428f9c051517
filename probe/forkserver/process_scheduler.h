// The fork server's part in a run of several processes: it passes the run token among them.
#pragma once

#include "ipc/processes.h"

// Before the run is forked.
void process_scheduler_begin(void);

// The process that has the token; null if none has.
struct process *current_process(void);

// Takes back the token from a process that has given it up or ended, and passes it on. Returns
// whether it did either, or is about to.
bool process_scheduler_poll(uint64_t now);

// For a current process that sleeps, or computes with no hook, in this run epoch, and that has no
// thread to take over. Returns false if it keeps the token, and so time must be kept for it.
bool process_scheduler_preempt(uint64_t run_epoch, bool is_busy, uint64_t now);

// Reaps what has ended. If the run is over, gives its wait status.
bool process_scheduler_is_over(pid_t run, uint64_t now, int *status);

// Whether some thread of the run could take the turn.
bool has_parked_thread(void);

// Has a parked thread of the process take the turn, unless the epoch has ended. False if it has
// none.
bool request_take_over(const struct process *process, uint64_t run_epoch);
