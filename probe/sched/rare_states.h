// Tells Deadheat when a run comes to a state that few have. A state is one step on shared memory,
// with who wrote there last, how often others have since the thread's own last look, whether the
// value is the same as then, and whether the thread's read before it has gone stale.
#pragma once

#include "state/thread.h"

extern bool seeks_rare_states;

// The thread is about to take its step at a switch point.
void rare_states_note(const struct thread *thread);
