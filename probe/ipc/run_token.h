// The run token: a process's right to run its threads. Each process has a scheduler of its own, and
// one has the token at a time. The fork server passes it on; see forkserver/process_scheduler.c.
#pragma once

#include "ipc/processes.h"

// For the process that Deadheat started, which has the token from the start.
void run_token_take_first(void);

// For any other: returns once it has the token; or false at once, if there are too many.
bool run_token_join(void);

// Whether the token has come to this process while its scheduler was not waiting for it. True only
// once.
bool run_token_take_arrival(void);

// Lets the other processes run if this one has used up its time slice.
void run_token_share(void);

// Lets them run now, beginning with that of the run's due thread.
void run_token_hand_over(void);

// For a process with nothing to run. Returns true if no other has either, and this one is to move
// the clock or end a hold. Otherwise it should look for a runnable thread again.
bool run_token_idle(struct idle_state *idle_state);

// Returns when the replay names a thread of this process again, or is over.
void run_token_pass_to_due_thread(void);

// Waits until all else in the run sleeps. Returns whether something may yet wake by itself.
bool run_token_await_quiescence(void);
