// A client's threads and processes would connect in any order, which decides the server's thread
// for each. So the kernel stops them at connect, and the supervisor lets them on one by one.
// It stops their sleeps too, which would otherwise end at any step of a server that is still at
// work.
#pragma once

#include <stdbool.h>

// In a child that shares the supervisor's descriptors, before it becomes the client. Sets
// client->run.listener to the descriptor for the calls below, or below 0 if seccomp is forbidden.
void connects_intercept(void);

bool connects_are_waiting(void);

// Lets on the thread that comes first in the process tree. Returns false if none waits.
bool connects_release_one(void);

void connects_release_sleeps(void);
