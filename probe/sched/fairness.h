// What keeps every policy fair. It looks only at who could run and who did, never at their code.
#pragma once

#include "state/thread.h"

// Starts a decision. A thread that yields runs again only after all that are runnable now.
void fairness_begin(struct thread *last, bool yields);

// Must be told of every live thread. Returns whether this one has been passed over for too long.
bool fairness_note(struct thread *thread, bool is_runnable);

// Drops those that have yielded to one of the others. Returns how many are left: at least one.
uint32_t fairness_filter(struct thread **runnable, uint32_t count);

void fairness_note_turn(struct thread *thread);
