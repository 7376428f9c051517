// Where a signal lands. By default its handler runs when its thread next leaves the probe. A point
// may instead hold the thread before a step until the signal comes. The handler then runs with that
// step pending, and is its rival.
#pragma once

#include "state/thread.h"

// Whether the program has a handler of its own for a signal that is no fault.
extern bool has_signal_handlers;

// Whether a plan has made a signal land in this process.
extern bool has_landed_signal;

// For a thread that is about to take its step. If the plan has a handler run first, this sets the
// step aside and returns true. The caller then lets the signal in, and resumes the step.
bool landing_interrupts(struct thread *thread, struct interrupted_step *interrupted);
void landing_resume(struct thread *thread, const struct interrupted_step *interrupted);

// These two bracket a handler. The second is given what the first returned.
struct handling landing_begin_handler(struct thread *thread, int signal, uintptr_t frame);
void landing_end_handler(struct thread *thread, struct handling outer);

// The thread may leave its handler without returning. The second call, at each of the handler's
// steps, sees a jump that the probe was not told of.
void landing_note_jump(struct thread *thread);
void landing_note_arrival(struct thread *thread);

// The thread's step sends the signal, or sets a timer that will.
void landing_note_source(struct thread *thread, int signal, bool repeats);
