// Where the scheduler and the hooks meet the memory model, in runs that follow memory orders.
// weak_atomics.h has the atomics, and docs/weak-memory.md the whole.
#pragma once

#include "state/thread.h"

void weak_memory_start(void);

// The thread's step has become pending.
void weak_memory_arrive(struct thread *thread);

// Its access is about to be made, and it has yet to pass its points.
void weak_memory_ask_plan(struct thread *thread);

// Checks and notes the thread's access. A racing read gets the old bytes, if the plan asks for
// that.
void weak_memory_access(struct thread *thread);

// Does all that a counted plain access needs without entering the probe, if it can.
bool weak_memory_passes_over(struct thread *thread, const struct step *step);

// The turn passes while the thread is in code that has no hook, or it comes from another process.
void weak_memory_lose_sight(struct thread *thread);

// Tells Deadheat that a plan could make these choices at the thread's step: a bit for each option.
void weak_memory_offer(struct thread *thread, enum choice_kind kind, uint32_t options,
                       uintptr_t writer);
