// The turn: the right to run. One thread has it, and the others are parked on their seats.
//
// While the holder is in the program's code, the gate in shared memory is odd. If the fork server
// finds the holder asleep behind an unchanged gate, it asks a parked thread to take over. That
// thread and the returning holder both try to close the gate, and the one that does has the turn.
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

void turn_give(struct thread *next);
void turn_await(struct thread *thread);

// Arranges that the thread leaves the scheduler after its last destructor.
void turn_prepare(void);
void turn_watch_for_end(struct thread *thread);
