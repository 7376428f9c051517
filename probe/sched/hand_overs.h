// Passing the run token to another process in the middle of a slice: because a point has a thread
// there follow at once, or because a random policy preempts at a step that processes share.
#pragma once

#include "state/thread.h"

// The policy preempts the thread at its step.
void hand_over_draw(const struct thread *thread);

bool hand_over_is_due(void);

// Returns once this process has the token again.
void hand_over_if_due(void);

// The thread of this process that is to run at once, if any. True of it only once.
struct thread *hand_over_take_due_thread(void);
