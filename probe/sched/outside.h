// What the probe does not control, and what may yet wake a thread: the kernel, other processes, and
// threads that it has not met.
#pragma once

#include "state/thread.h"

// Set once the program has made something, such as a POSIX timer, that acts in real time.
extern bool has_real_time_actors;

// Whether there is such a timer, or a thread is in a modelled wait that the outside can end.
bool outside_is_awaited(void);

// Whether anything outside may wake a thread. This asks the kernel. A wait for a signal from
// outside the run counts only if asked, since no timeout can be meant to outlast that.
bool outside_may_wake(bool counts_signals);

// Sleeps for real, at most this long. Returns how long it took.
uint64_t outside_sleep(uint64_t length);
