// Brings new threads under the scheduler.
#pragma once

#include "state/thread.h"

// The creator is null for main, and for threads that the C library starts for itself.
void admit_thread(struct thread *thread, struct thread *creator);

// In the child of a fork, where the caller is the only thread.
void admit_forked_thread(struct thread *thread);

// For a thread that the C library started, and that has no turn: the next decision admits it.
void admission_request(struct thread *thread);
bool admission_is_requested(void);
void admit_requested_threads(void);
