// The ways in which a run ends. All but the last are under the mutex.
#pragma once

#include "kernel/plugin/actors.h"

void ending_finish(enum phase phase);

// The actor is null if nothing is known of it. The step is null if the failure is not at one.
void ending_fail(struct actor *actor, enum failure_kind kind, const struct step *step);

// Returns once Deadheat has told QEMU to stop.
void ending_stop_for_debugger(struct actor *actor);

// Starts a thread that ends a run which is deadlocked, or that Deadheat has timed out. Returns 0
// or an error number.
int ending_start_watch(void);
