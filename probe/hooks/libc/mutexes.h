// Mutexes. The real ones keep the state, and only the waiting is modelled.
#pragma once

#include "sched/waits.h"

// For a thread that is inside the probe. Its pending step is of kind STEP_LOCK.
int mutex_acquire(struct thread *thread, pthread_mutex_t *mutex, uint64_t deadline);

// For a thread whose step is about to unlock the mutex.
void mutex_check_unlock(struct thread *thread, const pthread_mutex_t *mutex);

// Ends a lock step of any kind, given what the real call returned, and leaves the probe. The thread
// is null if it is not under control.
int lock_leave(struct thread *thread, int error);

// Waits for a lock of any kind. WAIT_WOKEN means that the caller should try again.
enum wait_result await_lock(struct thread *thread, struct wait wait);

// Ends an unlock step of any kind, as lock_leave does a lock step.
int unlock_leave(struct thread *thread, const volatile void *lock, int error);

// Wakes those that wait for a lock which the thread has just released.
void lock_released(struct thread *thread, const volatile void *lock);
