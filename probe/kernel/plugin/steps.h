// A step is an access in traced code, or a call from it that takes a lock, frees a block
// or copies memory. It begins, may be held, is taken, and is then recorded.
#pragma once

#include "kernel/plugin/actors.h"

// Returns when the actor may take the step. It is at the actor's last place in traced code.
// For an actor that resumes its instruction, it only goes on waiting.
void step_begin(struct actor *actor, enum event_kind kind, uint64_t address, uint32_t size,
                enum step_progress progress);

void step_end(struct actor *actor);

// A call has no callback at its end, so its step ends when the actor is next seen.
static inline void step_end_if_open(struct actor *actor) {
    if (actor->progress != STEP_IS_OVER) step_end(actor);
}

// Whether the address is in memory that other actors can be expected to share.
bool step_is_shared(const struct actor *actor, uint64_t address);
