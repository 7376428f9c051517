// Threads that lost the turn while they were blocked in the kernel, on something that the probe
// does not model. When such a thread next enters the probe, it queues for the turn.
#pragma once

#include "state/thread.h"

extern uint32_t kernel_blocked_count;

// Waits until each is asleep or queued, and makes the queued ones ready. A decision then does not
// depend on how fast the kernel is.
void kernel_blocked_settle(void);

// Whether one may come back without the help of another thread. A wait for a signal from outside
// the run counts only if asked.
bool kernel_blocked_may_wake(bool counts_signals);

// Waits until the parked threads have taken note of a signal that was just sent.
void await_signal_delivery(void);
