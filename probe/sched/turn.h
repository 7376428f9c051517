// How a thread enters and leaves the probe, and how the turn passes from one thread to another.
//
// The run epoch is a counter in shared memory. It is odd while the thread with the turn is in the
// program's code. If the fork server finds that thread asleep in an unchanged epoch, it asks a
// parked thread to take over. That thread and the waking one both try to end the epoch, and the one
// that does has the turn.
#pragma once

#include "state/thread.h"

// Enters the probe and returns the calling thread, which then has the turn. Returns null if the
// thread is not under control, or is inside already.
struct thread *probe_enter(void);

// The same, but first adopts a thread that the C library started, as for a timer or for aio.
struct thread *probe_enter_adopting(void);

// Returns to the program, and then delivers the signals and the cancellation that came meanwhile.
void probe_leave(struct thread *thread);

// Adds the thread's latest steps to the run's count and to the clock.
void turn_count_steps(struct thread *thread);

// For a step that costs more than an access, and does not enter the probe. The first says whether
// the thread still has the turn, and would not reach its limit.
bool turn_has_time_for(const struct thread *thread, uint64_t cost);
void turn_charge(struct thread *thread, uint64_t cost);

void turn_give(struct thread *next);
void turn_await(struct thread *thread);

// Arranges that the thread leaves the scheduler after its last destructor.
void turn_prepare(void);
void turn_watch_for_end(struct thread *thread);
