// The client supervisor: the parent of a run's client, with the rights that the run began with.
#pragma once

#include <signal.h>

// Forks it. Only a wait with __WALL sees this child, so it is no part of the server's process tree.
pid_t client_supervisor_start(const sigset_t *program_mask);
