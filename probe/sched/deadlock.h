// Finds threads that wait for each other, or for one that has ended, while others can still act.
// A deadlock of all threads is idle.c's.
#pragma once

#include "state/thread.h"

// For a thread that has just become blocked, and for one that has just left the live ones.
void deadlock_note_wait(struct thread *thread);
void deadlock_note_end(const struct thread *thread);

// Null unless a thread may be stuck.
extern struct thread *deadlock_suspect;

bool deadlock_exists(void);

// Each reports the deadlock if its time has come. The first needs a suspect.
void deadlock_check_at_step(struct thread *thread, bool has_switches_left);
void deadlock_check_at_idle(void);

// Whether each thread waits for a lock or for a thread's end, where no other process can help.
bool deadlock_is_total(void);
