// Sends steps to Deadheat. A lock is reported only once a recorded step needs it, because most of
// the kernel's locks never cover traced code. All of this is under the mutex.
#pragma once

#include "kernel/plugin/actors.h"

static inline bool record_is_on(void) { return channel->plan.recording != RECORD_NOTHING; }

struct event record_event_of(struct actor *actor, const struct step *step);

// Gives the actor's step its context, and counts its arrival.
void record_arrival(struct actor *actor);

// The actor's step has been taken.
void record_step(struct actor *actor);

void record_unlock(struct actor *actor, const struct held_lock *lock);

// What the actor has done so far came, in this run, before what the task does next.
void record_wake(struct actor *actor, uint64_t task);

void record_fresh(uint64_t address, uint64_t size);
