// Saves the switches of this run, and plays back those of an earlier one.
#pragma once

#include "state/thread.h"

// A switch begins where a thread leaves the turn, and is saved when the next one gets it. That may
// be in another process.
void replay_leave(const struct thread *last, enum switch_cause cause);
void replay_save(const struct thread *last, const struct thread *next);

// For the fork server, when the thread with the turn sleeps or its process has ended.
void replay_leave_unseen(void);

void replay_save_choice(const struct thread *thread, uint32_t choice);

// The saved choice of this kind at the thread's step; or 0.
uint32_t replay_choice(const struct thread *thread, enum choice_kind kind);

// False once the saved switches are used up, or the run has departed from them.
bool replay_is_playing(void);

// Whether only the switch is left that ends a script, and never comes.
bool replay_is_at_end(void);

// Whether the thread, which stands before a step, loses the turn here.
bool replay_switches_now(const struct thread *thread);
uint64_t replay_step_limit(const struct thread *thread);

// The saved successor, once it can run; null if the run has departed from the script.
struct thread *replay_next(struct thread *last, enum switch_cause cause);

// The same in a process that has just been given the floor.
struct thread *replay_play_due(void);

// Of the switch that is due: its next thread, its time, and whether it is one of the thread with
// the turn falling asleep where it is.
uint32_t replay_due_thread(void);
void replay_catch_up_clock(void);
bool replay_expects_sleep(void);

// Whether it is an interrupt of the thread with the turn; and whether that has come to its place.
bool replay_expects_interrupt(void);
bool replay_interrupts_now(const struct thread *thread);

void replay_diverge(void);
