// The free choices: which of the threads that can run does.
#pragma once

#include "core/thread.h"

void policy_start(void);
void policy_welcome(struct thread *thread);

// Puts the thread below all others, or above.
void policy_lower(struct thread *thread);
void policy_raise(struct thread *thread);

// How long the next thread may run before the others have a go.
uint64_t policy_slice(void);

// At a switch point: whether the running thread might lose the turn.
bool policy_wants_choice(struct thread *thread, bool others_changed);

// Whether policy_wants_choice will say no at the run's next switch point.
bool policy_ignores_next(bool others_changed);

// `last` ran until now; if it yields, the next in line comes after it.
struct thread *policy_pick(struct thread **able, uint32_t count, struct thread *last,
                           bool last_yields);
