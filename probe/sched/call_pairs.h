// Concurrent call pairs (CONZZER III-A).
//
// Two calls are concurrent if the running thread is inside one while another thread stands inside
// the other, able to go on but for the scheduler. A thread that waits for a lock, a condition, a
// join, the clock, the kernel or a change of memory is inside no call.
#pragma once

#include "state/call_tree.h"

// True in a run that reports calls or holds threads at them, once it has a second thread.
extern bool calls_are_followed;
// The calls that the running thread has entered since its last slow step; 0 if none matters.
extern uint32_t calls_entered;

void calls_prepare(void);

// A thread has been added to the live ones.
void calls_note_new_thread(void);

// The thread has pushed a frame. It need not be inside the probe, and keeps all its registers.
GENERAL_REGISTERS_ONLY __attribute__((no_caller_saved_registers)) void
calls_enter(struct thread *thread);

// Reports the calls entered, and lets breakpoints see them.
void calls_catch_up(struct thread *thread);

// The turn is about to be given anew.
void calls_end_turn(struct thread *last);
