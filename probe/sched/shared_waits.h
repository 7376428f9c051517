// Waits on locks, conditions, semaphores and futexes in memory that the run's processes share. Each
// has an entry where all of them can wake it. A process that is not under control wakes nobody, so
// a change of the object counts as a wake-up too.
#pragma once

#include "state/thread.h"

// Whether a wait on the object can be modelled so: nothing outside the run is expected to end it.
bool shared_waits_cover(const volatile void *object);

// These two bracket the thread's wait. The second returns whether it was woken.
void shared_wait_begin(struct thread *thread);
bool shared_wait_end(struct thread *thread, struct shared_wait *entry);

// Wakes the longest waiters of the other processes. Returns how many it woke.
int shared_waits_wake(const volatile void *object, int most);

// Wakes this process's threads whose waits another has ended. Returns whether there was one.
bool shared_waits_look(void);

bool shared_waits_exist(void);
