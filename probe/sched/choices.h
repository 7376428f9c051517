// The one place where a run makes a choice.
#pragma once

#include "state/thread.h"

// Returns the option for the thread's pending step: the saved one in a replay, else that of a point
// that the step matches, else 0. It is saved among the switches, and recorded with the step.
uint32_t choose_option(struct thread *thread, enum choice_kind kind);

// Its two halves, for a step at which the option that is asked for may not be open.
uint32_t choice_asked(const struct thread *thread, enum choice_kind kind);
void choice_make(struct thread *thread, enum choice_kind kind, uint32_t option);
