// The fork server's loop during a run. It notices a running thread that blocks in the kernel or
// reaches no hook, enforces the time limit, and has Deadheat drain the ring. It is a process, so
// the program sees no extra thread.
#pragma once

#include "forkserver/fork_server.h"

#include <sys/types.h>

// Returns the run's wait status. The caller ends what is left of the run.
int monitor_run(pid_t run, int link_socket, int child_events);

void monitor_send(int link_socket, enum message message);
