// Follows the calls of traced functions, and numbers the contexts that they make. A stack has the
// traced frames, the untraced caller of each, and the system call.
#pragma once

#include "kernel/plugin/actors.h"

void stacks_prepare(void);

static inline struct frame *top_frame(struct actor *actor) { return &actor->frames[actor->depth]; }

// Drops the frames that lie below the stack pointer.
static inline void stack_unwind(struct actor *actor, uint64_t stack_pointer) {
    while (top_frame(actor)->stack_pointer < stack_pointer) actor->depth--;
}

// At a function's first instruction. False if the stack is too deep to have it.
bool stack_enter(struct actor *actor, const struct site *callee);

// Under the mutex, as are the rest: where the actor last was in traced code.
uint32_t context_of(struct actor *actor);

// Gives the number back, once Deadheat has been told what it stands for.
uint32_t context_told(uint32_t number);

bool stack_matches(struct actor *actor, const struct point *point);
