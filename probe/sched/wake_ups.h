#pragma once

#include "state/thread.h"

// How the thread's wait on a condition or a futex is to end.
uint32_t choose_wake_up(struct thread *thread);
