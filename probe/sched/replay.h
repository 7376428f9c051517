// Saves the switches and choices of this run, and plays back those of an earlier one.
#pragma once

#include "state/thread.h"

// Saving.

// A switch begins where a thread leaves the turn, and is saved when the next one gets it. That may
// be in another process.
void replay_leave(const struct thread *last, enum switch_cause cause);
void replay_save(const struct thread *last, const struct thread *next);

// For the fork server, when the thread with the turn is blocked in the kernel or its process has
// ended.
void replay_leave_unseen(void);

void replay_save_choice(const struct thread *thread, uint32_t choice);

// Playing. The first saved switch that has not been played is "due".

// False once the saved switches are used up, or the run has diverged from them.
bool replay_is_playing(void);

// Whether all that is left is the switch which never comes, and so keeps the last thread running.
bool replay_is_at_end(void);

// The count of steps at which the thread loses the turn or makes a choice; and whether it loses the
// turn now.
uint64_t replay_attention(const struct thread *thread);
bool replay_switches_now(const struct thread *thread);

// The saved successor, once it is runnable; null if the run has diverged.
struct thread *replay_next(struct thread *last, enum switch_cause cause);

// The same in a process that has just been given the run token.
struct thread *replay_play_due(void);

// The saved choice of this kind at the thread's step; or 0.
uint32_t replay_choice(const struct thread *thread, enum choice_kind kind);

// The thread that the due switch leads to.
uint32_t replay_due_thread(void);

// Moves the clock to the due switch's time.
void replay_catch_up_clock(void);

// Whether the due switch is the running thread's blocking in the kernel, where it is now.
bool replay_expects_sleep(void);

// Whether it is an interrupt of the running thread; and whether that has come to its place.
bool replay_expects_interrupt(void);
bool replay_interrupts_now(const struct thread *thread);

// Ends the replay, and tells Deadheat at which switch.
void replay_diverge(void);
