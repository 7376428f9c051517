// What happens when no thread can run.
#pragma once

#include "state/thread.h"

// Moves the clock, ends a hold, waits for the outside or reports a deadlock. Returns a spinning
// thread that should go on spinning, or null if the scheduler should look for a runnable one again.
struct thread *idle(const struct thread *last);
