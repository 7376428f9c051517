// The state of a run that all parts share, and its stream of events.
#pragma once

#include <pthread.h>

#include "base/sys.h"
#include "kernel/plugin/protocol.h"

extern struct guest_channel *channel;

// Counted from 1. Tables are cleared by stamping their entries with it.
extern uint32_t run_number;
extern bool run_is_on;

// Guards everything but an actor's own fields and a CPU's own counts.
extern pthread_mutex_t run_mutex;

static inline void run_unlock(UNUSED const int *guard) { pthread_mutex_unlock(&run_mutex); }

// Holds the mutex to the end of the block.
#define LOCKED                                                                                     \
    __attribute__((cleanup(run_unlock), unused)) int guard = pthread_mutex_lock(&run_mutex)

// Under the mutex. Waits while the ring is full.
void run_emit(struct event event);
