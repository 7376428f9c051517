// The floor: a process's right to run its threads. Each process has a scheduler of its own, and one
// has the floor at a time. The fork server passes it on; see libc/chair.c.
#pragma once

#include "core/processes.h"

// For the process that Deadheat started, which has the floor from the start.
void floor_open(void);

// For any other: returns once it has the floor; or false at once, if there are too many.
bool floor_join(void);

// Whether the floor has come to this process outside a wait of its scheduler. True only once.
bool floor_take_arrival(void);

// Lets the other processes run if this one has had the floor for long.
void floor_share(void);

// For a process with nothing to run. Returns true if no other has either, and this one is to move
// the clock or end a hold. Otherwise it should look again.
bool floor_stand_still(struct standstill *standstill);

// Returns when the script names a thread of this process again, or is played no longer.
void floor_pass_to_due_thread(void);

// Waits until all else in the run sleeps. Returns whether something may yet wake by itself.
bool floor_await_rest(void);
