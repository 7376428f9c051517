// Tells a workload's own work from its start and its exit. Those run through the same code in every
// program, and with no hint that would be most of what is traced.
#pragma once

#include "kernel/plugin/actors.h"

// The actor has come to a function with this role.
void stages_note(struct actor *actor, enum role role);

// Whether what the actor does now is to have no steps.
static inline bool stage_is_skipped(struct actor *actor) {
    if (LIKELY(actor->stage == STAGE_OWN)) return actor->frames[actor->depth].is_quiet;
    if (actor->cpu->registers->general[RSP] > actor->release_frame) actor->release_frame = 0;
    return actor->stage == STAGE_IDLE ||
           (channel->layout.skips_start_and_exit &&
            (!actor->release_frame || actor->frames[actor->depth].is_quiet));
}
