// Tasks run through traced code one at a time, so that a plan repeats its run. Each needs the turn
// for a step, and a workload's for a system call too. The turn passes on when the guest is
// quiescent, so its holder keeps it until it blocks, spins or is held.
//
// Interrupts run freely, but one that comes to a point takes turns until it has left traced code.
#pragma once

#include "kernel/plugin/actors.h"

extern const struct actor *turn_holder;

// Grows while QEMU translates code, which is no sign of a task that only waits.
extern uint64_t translations;

static inline bool turn_is_needed(const struct actor *actor) {
    return actor->takes_turns && LOAD(turn_holder) != actor;
}

// A loop in traced code may wait for another task, as a sequence count's reader does.
static inline bool turn_is_used_up(const struct actor *actor) {
    enum { STEPS_A_TURN = 50000, PAUSES_A_TURN = 64 };
    return LOAD(turn_holder) == actor &&
           (actor->cpu->steps - actor->steps_at_turn > STEPS_A_TURN ||
            actor->cpu->pauses - actor->pauses_at_turn > PAUSES_A_TURN);
}

// The rest are under the mutex.
void turns_begin_run(void);

// Returns when the actor has the turn or needs none, or when the run is over.
void turns_take(struct actor *actor, bool is_before_step);

// If the actor has the turn, it goes to another that wants it; to `next` unless that is null.
void turns_give_up(const struct actor *actor, const struct actor *next);

// At the start of a system call.
void turns_enter_call(struct actor *actor);
