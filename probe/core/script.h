// Saves the switches of this run, and plays back those of an earlier one.
#pragma once

#include "core/thread.h"

// A switch begins where a thread leaves the turn, and is saved when the next one gets it. That may
// be in another process.
void script_leave(const struct thread *last, enum switch_cause cause);
void script_save(const struct thread *last, const struct thread *next);

// For the fork server, when the thread with the turn sleeps or its process has ended.
void script_leave_unseen(void);

// A wait that does not end in the usual way is saved among the switches.
void script_save_waking(const struct thread *thread, enum sync_role role);
enum sync_role script_waking(const struct thread *thread);

// False once the saved switches are used up, or the run has departed from them.
bool script_is_playing(void);

// Whether only the switch is left that ends a script, and never comes.
bool script_is_at_end(void);

// Whether the thread, which stands before a step, loses the turn here.
bool script_switches_now(const struct thread *thread);
uint64_t script_step_limit(const struct thread *thread);

// The saved successor, once it can run; null if the run has departed from the script.
struct thread *script_next(struct thread *last, enum switch_cause cause);

// The same in a process that has just been given the floor.
struct thread *script_play_due(void);

// Of the switch that is due: its next thread, its time, and whether it is one of the thread with
// the turn falling asleep where it is.
uint32_t script_due_thread(void);
void script_catch_up_clock(void);
bool script_expects_sleep(void);

// Whether it is an interrupt of the thread with the turn; and whether that has come to its place.
bool script_expects_interrupt(void);
bool script_interrupts_now(const struct thread *thread);

void script_depart(void);
