// Tells for certain that a thread has gone round a loop to no effect: it is at the same step, with
// the same registers and stack, and has changed nothing else since. Any run with that lap has a
// twin without it. Unlike spin.h, this never takes work for a wait.
#pragma once

#include "state/thread.h"

// The calling thread has changed something that is not on its stack, or that others look at.
void laps_note_effect(const struct thread *thread);

// It has taken a lock. A lap may do that, if it lets go again.
void laps_note_lock(const struct thread *thread);

// Whether the calling thread has been in this state before, since its last effect.
bool laps_is_repeating(const struct thread *thread);
