// Which thread a lock's owner is, also where the lock was inherited.
#pragma once

#include "core/thread.h"

// The thread has taken the lock of its step.
void owners_acquire(struct thread *thread);
void owners_release(struct thread *thread, const volatile void *lock);

// In the child of a fork, while the parent's threads are still listed.
void owners_note_fork(void);

// The number of the thread with this id, plus 1; or 0.
uint32_t owner_numbered(pid_t task);
