// Threads that lost the turn while they slept in the kernel, on something that is not modelled.
#pragma once

#include "state/thread.h"

extern uint32_t kernel_blocked_count;

// Waits until each away thread is asleep or queued, and makes the queued ones ready. Choices then
// do not depend on how fast the kernel is.
void kernel_blocked_settle(void);

// Whether one may come back without the help of another thread. A wait for a signal from outside
// the run counts only if asked.
bool kernel_blocked_may_wake(bool counts_signals);

// Waits until the parked threads have taken note of a signal that was just sent.
void await_signal_delivery(void);
