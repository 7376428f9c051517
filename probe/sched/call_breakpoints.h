// Holds threads inside calls: CONZZER's breakpoint control (III-B2), and its random delays (V-D).
//
// A hold begins at the thread's first step inside the call, so it is a switch like any other and
// a schedule replays it.
#pragma once

#include "state/call_tree.h"

// The count of calls at which the next random delay is due; 0 for never.
extern uint64_t call_breakpoints_next_delay;

void call_breakpoints_prepare(void);
void call_breakpoints_start(void);

// The running thread has entered the call, and may have left it again.
void call_breakpoints_check(struct thread *thread, const struct call *call);

bool call_breakpoints_hold(const struct thread *thread);

// How long the clock must run to end a hold; NEVER if there is none.
uint64_t call_breakpoints_time_left(void);

// Ends one hold, because nothing else can run.
void call_breakpoints_release_one(void);

// Ends a hold once the others have done the plan's work meanwhile.
void call_breakpoints_charge_work(void);
