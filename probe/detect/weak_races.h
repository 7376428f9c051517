// Races of accesses that both ran, with only atomics between them that are too weak to order them.
//
// Accesses that not even the strongest orders would order are left to the search for a race
// witness, which needs no trust in happens-before.
#pragma once

#include "detect/old_bytes.h"
#include "state/thread.h"

// Whether the run has read a stale value. Sequential consistency may then have no such pair.
extern bool has_read_stale;

// Whether all earlier accesses to the memory of this short step are in order with it.
bool weak_races_are_absent(const struct thread *thread, const struct step *step);

// Reports the races of the thread's step. For a read, adds the old bytes that it may get.
void weak_races_check(struct thread *thread, struct old_bytes *old);
