// Recognises spin loops. One step of a thread is taken as the head of a loop, and a lap runs from
// the head to the head. A thread is
// - looping, if its laps touch the same addresses;
// - spinning, if it also finds the same value at the head and writes nothing but its own stack;
// - spin-blocked, if it has spun and no other thread has made progress since. It is then not run.
//
// This only saves time: a loop that is missed ends its slice, and one that is mistaken for a wait
// is run again by fairness.c.
#pragma once

#include "state/thread.h"

// Follows the thread's pending step. Returns whether the thread is now spin-blocked.
bool spin_observe(struct thread *thread, const struct step *step);

// Counts a step that tells nothing about a loop, and returns true. Any other needs spin_observe.
bool spin_passes_over(struct thread *thread, const struct step *step);

// The same, but also follows a step that ends a lap of work or leaves a loop.
bool spin_passes_over_work(struct thread *thread, const struct step *step);

void spin_reset(struct thread *thread);
bool spin_is_looping(const struct thread *thread);
bool spin_is_spinning(const struct thread *thread);
bool spin_is_blocked(const struct thread *thread);

// Whether a loop through a watched site has made so many laps that it should be checked now.
bool spin_has_looped_long(const struct thread *thread);

// A loop that counts its polls or stores what it read looks like work. So a looping thread that
// yields is watched when it returns. If its loop then ends at once, it was a wait, and the thread's
// later slices are checked for loops sooner.
void spin_watch_return(struct thread *thread);

// How far into the thread's slice the first check comes; NEVER for the slice's end.
uint64_t spin_first_check(const struct thread *thread);

// Some thread has made progress. This starts a new round, in which no thread is spin-blocked yet.
void spin_note_progress(void);
extern uint64_t spin_round;

// When no thread is runnable, a spin-blocked one gets extra laps: its loop may be a short one that
// ends by itself. These return one that has had none in this round, and the next in order of
// creation; or null.
struct thread *spin_unconfirmed(void);
struct thread *spin_next_after(const struct thread *last);
