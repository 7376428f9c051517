// Concurrent call pairs (CONZZER III-A).
//
// Two calls are concurrent if the running thread is inside one while another is parked inside the
// other, and runnable. A thread that waits for a lock, a condition, a join, the clock, the kernel
// or a change of memory is inside no call.
#pragma once

#include "state/call_tree.h"

// True in a run that reports calls or holds threads at them, once it has a second thread.
extern bool calls_are_followed;
// The calls that the running thread has entered since its last slow step; 0 if none matters.
extern uint32_t calls_entered;

void call_pairs_prepare(void);

// A thread has been added to the live ones.
void call_pairs_note_new_thread(void);

// The thread has pushed a frame. It need not be inside the probe, and keeps all its registers.
GENERAL_REGISTERS_ONLY __attribute__((no_caller_saved_registers)) void
call_pairs_enter(struct thread *thread);

// Reports the calls entered, and checks them against the breakpoints.
void call_pairs_catch_up(struct thread *thread);

// The scheduler is about to choose who runs next.
void call_pairs_end_turn(struct thread *last);
