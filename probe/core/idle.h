// What happens when no thread can run.
#pragma once

#include "core/thread.h"

// Set once the program has made something, such as a POSIX timer, that acts in real time.
extern bool has_real_time_actors;

// Moves the clock, ends a hold, waits for the outside or reports a deadlock. Returns a spinning
// thread that should go on spinning, or null if the scheduler should look again.
struct thread *idle(const struct thread *last);

// Whether something that the probe does not control may yet wake a thread.
bool idle_depends_on_outside(void);

// The same, but for a signal from outside the run: no timeout can be meant to outlast that.
bool idle_needs_real_time(void);

// The same, but only for a timer, or for what a modelled wait shares with other processes.
bool idle_waits_for_outside(void);

// Whether each thread waits for a lock or for a thread's end, where no other process can help.
bool idle_is_locked_for_good(void);

// Sleeps for real, at most this long. Returns how long it took.
uint64_t idle_sleep(uint64_t length);
