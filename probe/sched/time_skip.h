// Moves the clock on to a deadline while other threads are busy, as it moves on a slow machine.
#pragma once

#include "state/thread.h"

// Around each wait.
void time_skip_begin_wait(struct thread *thread);
void time_skip_end_wait(struct thread *thread, bool has_timed_out);

// Before each decision that no replay makes.
void time_skip_if_due(void);

// Whether the plan wants no sleep to be sat out, even while something outside may act.
static inline bool time_skip_is_immediate(void) { return channel->plan.skip_after_work == 0; }
