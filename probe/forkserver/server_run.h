// The fork server's part in the run of a server, which may be several processes one after another.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// Before the run is forked. Returns false if the client supervisor cannot be.
bool server_run_begin(const sigset_t *program_mask);

// The process that is under control; 0 if there is none.
pid_t server_run_process(void);

// Starts the client, or ends the run, where no scheduler is awake to do it.
void server_run_poll(uint64_t now);

// Reaps what has ended. If the run is over, gives its wait status.
bool server_run_is_over(int *status);

// After all of the run's processes have ended.
void server_run_finish(void);
