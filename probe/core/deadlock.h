// Finds threads that wait for each other, or for one that has ended, while others can still act.
// A deadlock of all threads is idle.c's.
#pragma once

#include "core/thread.h"

// For a thread that has just become blocked, and for one that has just left the live ones.
void deadlock_note_wait(struct thread *thread);
void deadlock_note_end(const struct thread *thread);

// Null unless a thread may be stuck.
extern struct thread *deadlock_suspect;

bool deadlock_exists(void);

// Each reports the deadlock if its time has come. The first needs a suspect.
void deadlock_check_at_step(struct thread *thread);
void deadlock_check_at_idle(void);
