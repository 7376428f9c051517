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

// A step with no site, which no point can name.
void record_bare_step(struct actor *actor, enum event_kind kind, uint64_t address);

void record_fresh(uint64_t address, uint64_t size);
