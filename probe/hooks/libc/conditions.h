// Condition variables. A real one is used only where another process may share it.
#pragma once

#include "state/thread.h"

// A null time means no limit.
int wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                       const struct timespec *time, uintptr_t pc);
int wake_condition(pthread_cond_t *condition, int most, uintptr_t pc);

// Whether a thread has let go of the mutex only to wait on a condition. glibc counts it as a user.
bool is_used_with_condition(const pthread_mutex_t *mutex);

// glibc destroys a condition only once nobody waits on it. The thread is inside the probe.
struct thread;
void outwait_waiters(struct thread *thread, const void *condition);
