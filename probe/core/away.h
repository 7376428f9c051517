// Threads that lost the turn while they slept in the kernel, on something that is not modelled.
#pragma once

#include "core/thread.h"

// How long a thread may compute without reaching a hook before others run beside it.
#define BUSY_AFTER SECOND

extern uint32_t away_count;

// Hands the scheduler a thread that the C library started for itself. Needs no turn.
void away_adopt(struct thread *thread);

// In the child of a fork.
void away_forget_all(void);

// Waits until each away thread is asleep or queued, and makes the queued ones ready. Choices then
// do not depend on how fast the kernel is.
void away_settle(void);

// Whether an away thread may come back without the help of another thread.
bool away_may_return(void);

// The same, but not by a signal.
bool away_may_return_by_itself(void);

// Waits until the parked threads have taken note of a signal that was just sent.
void await_signal_delivery(void);
