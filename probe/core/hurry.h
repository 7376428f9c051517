// Moves the clock on to a deadline while other threads are busy, as it moves on a slow machine.
#pragma once

#include "core/thread.h"

// Around each wait.
void hurry_begin_wait(struct thread *thread);
void hurry_end_wait(struct thread *thread, bool has_timed_out);

// Before each free decision.
void hurry(void);

// Whether the plan wants no sleep to be sat out, even while something outside may act.
static inline bool hurry_is_utmost(void) { return channel->plan.hurry_work == 0; }
