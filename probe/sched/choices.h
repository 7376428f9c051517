// The one place where a run makes a choice.
#pragma once

#include "state/thread.h"

// The option that the plan asks for, which may not be open, and the one that is then taken.
uint32_t choice_asked(const struct thread *thread, enum choice_kind kind);
void choice_make(struct thread *thread, enum choice_kind kind, uint32_t option);
