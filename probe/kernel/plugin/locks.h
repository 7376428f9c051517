// The locks that each actor holds.
#pragma once

#include "kernel/plugin/actors.h"

void locks_take(struct actor *actor, struct step acquisition);

// Does nothing unless the actor holds it.
void locks_release(struct actor *actor, uint64_t address);

// No lock is held in user space, so any that is left was no lock, or another task releases it.
void locks_release_all(struct actor *actor);

// Under the mutex, as is the next. Null unless the actor waits in traced code for a known holder.
struct actor *locks_awaited_owner(const struct actor *actor);

bool locks_form_cycle(void);
