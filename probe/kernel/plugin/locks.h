// The locks that each actor holds.
#pragma once

#include "kernel/plugin/actors.h"

void locks_take(struct actor *actor, struct step acquisition);

// Does nothing unless the actor holds it.
void locks_release(struct actor *actor, uint64_t address);

// No lock is kept in user space, so what is left was never one, or was handed on.
void locks_release_all(struct actor *actor);

// Under the mutex, as is the next. Null unless the actor waits in traced code for a known holder.
struct actor *locks_awaited_owner(const struct actor *actor);

bool locks_form_cycle(void);
