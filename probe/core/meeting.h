// The proof of a race: two threads stand before conflicting accesses at once.
#pragma once

#include "core/thread.h"

// Brackets the time in which a thread may be parked before its step.
void meeting_stand(struct thread *thread);
void meeting_leave(struct thread *thread);

// False if no parked thread stands before the step's memory.
bool meeting_is_possible(const struct step *step);

// Reports each parked thread whose access races with the running thread's.
void meeting_look(struct thread *thread);

// The same for the threads that are blocked on the object which this one initialises or destroys.
void meeting_look_at_waiters(struct thread *thread);

// An address that a locked instruction touches is a synchronisation variable, and so plain moves to
// it count as atomic.
void meeting_note_locked(uintptr_t address);
bool meeting_is_atomic(const struct step *step);
