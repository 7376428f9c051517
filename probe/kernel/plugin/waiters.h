// The actors that wait inside a callback, for the turn or in a hold. All of this is under the
// mutex.
//
// A CPU inside a callback answers no interrupt. So where it can, a waiter now and then has QEMU
// begin its instruction again. The CPU then runs its timers and answers the other CPUs, and the
// callback comes anew and goes on with the same wait.
#pragma once

#include "kernel/plugin/actors.h"

extern struct actor *waiters[];
extern uint32_t waiter_count;

// Of those that wait just before a step.
extern uint32_t pending_count;

#define EACH_WAITER(name)                                                                          \
    for (struct actor **each_ = waiters, *(name);                                                  \
         each_ < waiters + waiter_count && ((name) = *each_); each_++)

void waiters_begin_run(void);

// Returns false if the actor only goes on with a wait that a restart has broken off.
bool waiters_enter(struct actor *actor, struct wait wait);

// Releases the mutex for a moment. It may restart the instruction, and then does not return.
// Returns false if the run is over.
bool waiters_poll(struct actor *actor);

// Does nothing unless the actor waits.
void waiters_leave(struct actor *actor);

// Has the waiters check their conditions again. It needs no mutex.
void waiters_wake(void);

static inline bool wait_is_met(const struct actor *actor) {
    return actor->wait.is_met && actor->wait.is_met(actor, &actor->wait);
}
