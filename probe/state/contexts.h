// Calling contexts: each thread's stack of call sites, and a tree that numbers whole stacks.
#pragma once

#include "state/thread.h"

void contexts_prepare(void);

// The number of the thread's present stack with pc on top; 0 if the tree is full.
uint32_t context_at(struct thread *thread, uintptr_t pc);

// The same without a top.
uint32_t context_of_callers(struct thread *thread);

// The context of a place in the function whose callers have this context.
uint32_t context_in(uint32_t parent, uintptr_t pc);

// As context_at, for the thread's step. Where that comes from a library without hooks, whose
// callers the stack of call sites lacks, the real stack is unwound, as often as a run can afford.
uint32_t context_of_step(struct thread *thread);

// The calling thread's real stack, without the probe's frames.
uint32_t context_unwound(void);

// Tells Deadheat what the number means, unless it knows. Returns the number.
uint32_t context_publish(uint32_t context);

// In the child of a fork: Deadheat keeps each process's numbers apart.
void contexts_unpublish(void);

// Stack addresses reveal frames that longjmp left without an exit hook. False if there is no room.
ALWAYS_INLINE bool frame_push(struct thread *thread, uintptr_t caller, uintptr_t callee,
                              uintptr_t stack) {
    uint32_t depth = thread->depth;
    while (depth > 0 && thread->frames[depth - 1].stack <= stack) depth--;
    if (UNLIKELY(depth == MAX_FRAMES)) return false;
    thread->frames[depth] = (struct frame){caller, stack, callee, 0, 0, false};
    thread->depth = depth + 1;
    return true;
}

// Rewritten functions have no exit hook. One has returned if its return address lies below the
// stack pointer, or has been overwritten.
void frames_drop_returned(struct thread *thread, uintptr_t stack);

ALWAYS_INLINE void frame_pop(struct thread *thread, uintptr_t stack) {
    uint32_t depth = thread->depth;
    while (depth > 0 && UNLIKELY(thread->frames[depth - 1].has_no_exit_hook)) depth--;
    if (UNLIKELY(depth == MAX_FRAMES) && stack < thread->frames[depth - 1].stack) return;
    while (depth > 1 && thread->frames[depth - 2].stack < stack) depth--;
    thread->depth = depth - (depth > 0);
}
