// The deadlines of waits and timers, and moving the clock to them.
#pragma once

#include "state/thread.h"

// Whether the plan holds a thread, at a point or in a call.
bool any_thread_is_held(void);

// The time at which the thread's wait ends; NEVER if it is in none that the clock can end.
uint64_t deadlines_of(const struct thread *thread, bool has_holds);

// The earliest of any thread or timer.
uint64_t deadlines_next(bool has_holds);

bool deadlines_next_is_of_sleep(uint64_t deadline);

// How far the clock may yet be moved while threads are held.
uint64_t deadlines_patience(void);

// Moves the clock. While threads are held, that is a stall.
void deadlines_pass_time(uint64_t length, bool has_holds);

// The time at which the last such move ended.
extern uint64_t deadlines_last_jump;
