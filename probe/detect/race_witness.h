// A race witness is the proof of a race: two threads have conflicting accesses pending at once.
#pragma once

#include "state/thread.h"

// Brackets the time in which a thread may be parked before its step.
void race_witness_begin_pending(struct thread *thread);
void race_witness_end_pending(struct thread *thread);

// False if no parked thread has an access to the step's memory pending.
bool race_witness_is_possible(const struct step *step);

// Reports each pending step that races with the running thread's: of a parked thread, in any
// process, or the one that its signal handler has interrupted.
void race_witness_check(struct thread *thread);

// The same for the threads that are blocked on the object which this one initialises or destroys.
void race_witness_check_waiters(struct thread *thread);
