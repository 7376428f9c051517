// Follows the calls of traced functions, and numbers the contexts that they make. A stack has the
// traced frames, the untraced caller of each, and the system call.
#pragma once

#include "kernel/plugin/actors.h"

static inline struct frame *stack_top(struct actor *actor) { return &actor->frames[actor->depth]; }

// Drops the frames that lie below the stack pointer.
static inline void stack_unwind(struct actor *actor, uint64_t stack_pointer) {
    while (stack_top(actor)->stack_pointer < stack_pointer) actor->depth--;
}

// At a function's first instruction. False if the stack is too deep to have it.
bool stack_enter(struct actor *actor, const struct site *callee);

// Under the mutex, as are the rest: where the actor last was in traced code.
uint32_t stack_context(struct actor *actor);

// Emits the context unless this run has done so, and returns its number.
uint32_t stack_emit_context(uint32_t number);

bool stack_matches(struct actor *actor, const struct point *point);
