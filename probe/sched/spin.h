// Recognises a thread that goes round a loop and finds nothing changed. It rests until some other
// thread has made progress. This only saves time: a loop that is missed ends its slice, and one
// that is mistaken for a wait is run again by fairness.c.
#pragma once

#include "state/thread.h"

// Looks at the thread's step. Returns whether the thread should now rest.
bool spin_observe(struct thread *thread);

// Counts a step that tells nothing about a loop, and returns true. Any other needs spin_observe.
bool spin_passes_over(struct thread *thread, const struct step *step);
void spin_reset(struct thread *thread);

bool spin_is_spinning(const struct thread *thread);
bool spin_is_blocked(const struct thread *thread);

// A loop that counts its polls or stores what it read looks like work. But if it ends as soon as
// the others have run, it was a wait, and the thread's next loops give way earlier in their turns.
bool spin_is_looping(const struct thread *thread);
bool spin_has_looped_long(const struct thread *thread);
void spin_watch_return(struct thread *thread);
uint64_t spin_first_check(const struct thread *thread);

// Starts a new round, in which every spinner may look again.
void spin_note_progress(void);
uint64_t spin_round(void);

// A resting thread that has not yet had a long go in this round: its loop may be a short one that
// ends by itself.
struct thread *spin_unconfirmed(void);

// The next resting thread in order of creation.
struct thread *spin_next_after(const struct thread *last);
