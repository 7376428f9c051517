// What glibc keeps where in its objects. Little of that is ABI, and updates do move it, so the
// probe learns it from objects that the running library has made.
#pragma once

#include "base/sys.h"

#include <pthread.h>

enum attribute {
    CONDITION_SHARED,
    CONDITION_MONOTONIC,
    MUTEX_SHARED,
    MUTEX_ROBUST,
    RWLOCK_SHARED,
    RWLOCK_PREFERS_WRITERS,
    SEMAPHORE_SHARED,
    BARRIER_SHARED,
    ONCE_DONE,
    ATTRIBUTE_COUNT
};

void layouts_prepare(void);

bool has_attribute(const volatile void *object, enum attribute attribute);

// The id of the task that has it, or 0.
pid_t mutex_owner(const pthread_mutex_t *mutex);

// How many threads it waits for.
unsigned barrier_size(const pthread_barrier_t *barrier);
