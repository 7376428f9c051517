// The stack guard: sees a thread touch a frame of another that has ended.
#pragma once

#include "state/thread.h"

// Called by a thread that has the turn for the first time, and by one that ends.
void stacks_begin(struct thread *thread, size_t size);
void stacks_end(const struct thread *thread);

// The program runs code on a stack of its own here. Within a thread's stack, that would make the
// live frames below it look ended.
void stacks_note_fiber(uintptr_t stack);

// The same for as long as a handler runs on this signal stack.
void stacks_note_signal_stack(struct thread *thread, const stack_t *stack);

// The thread is about to lose the turn before its step. Notes whose frame the step is in.
void stacks_note_borrowing(struct thread *thread);

// False if the address is surely on no other thread's stack.
bool stacks_may_be_borrowed(const struct thread *thread, uintptr_t address);

// Whether the bytes lie below the stack pointer of another thread, or on an ended thread's stack.
bool stacks_have_no_frame_at(const struct thread *thread, uintptr_t address, size_t size);

// Ends the run if the thread's step is in a frame that has ended.
void stacks_guard(struct thread *thread);
