// Which threads hold a lock, also where the lock was inherited or its holder has ended.
#pragma once

#include "state/thread.h"

// Set once a thread has released another's lock. Nobody can then say for whom a waiter waits.
extern bool owners_are_uncertain;

// The thread has taken the lock of its step.
void owners_acquire(struct thread *thread);
void owners_release(struct thread *thread, const volatile void *lock);

// False if the thread surely has not taken the lock while under control.
bool owners_may_hold(const struct thread *thread, const volatile void *lock);

// Returns whether the thread has left a lock held.
bool owners_note_end(const struct thread *thread);

// For a thread that waits for a lock: whether the holder has it, and whether an ended thread has.
bool owners_keeps_out(const struct thread *holder, const struct thread *waiter);
bool owners_has_ended(const struct thread *waiter);

// In the child of a fork, while the parent's threads are still listed.
void owners_note_fork(void);

// The number of the thread with this id, plus 1; or 0.
uint32_t owner_numbered(pid_t task);
