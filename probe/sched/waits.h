// Waits that the probe models: the thread blocks in the scheduler, and not in the kernel. All calls
// need the turn.
#pragma once

#include "state/thread.h"

enum wait_result { WAIT_WOKEN, WAIT_TIMED_OUT, WAIT_INTERRUPTED, WAIT_CANCELLED };

enum wait_flag {
    WAIT_CANCELLABLE = 1,
    WAIT_INTERRUPTIBLE = 2, // any signal handler ends the wait
    WAIT_RESTARTABLE = 4,   // a handler without SA_RESTART ends it
};

// Set by the signal handlers' common entry when it runs one that lacks SA_RESTART.
extern __thread bool handler_forbids_restart;

// A wait has timed out only if nobody woke it before its thread ran again. So it does not matter
// when the scheduler noticed the deadline.
enum wait_result wait_block(struct thread *thread, struct wait wait, unsigned flags);

uint32_t waiters_on(const volatile void *object);

// Wakes the longest waiters on the object, after any that are ahead. Returns how many it woke.
int wake_waiters(const volatile void *object, int most);
