// The plan's points, which hold threads until an order is kept.
//
// Points come in chains. A thread at a point waits until the earlier points of that chain are done,
// as in RAProducer's bp_queue; chains do not wait for each other.
#pragma once

#include "state/sites.h"
#include "state/thread.h"

// Notes which points the thread's step matches.
void points_arrive(struct thread *thread, const struct site *site);

bool points_hold(const struct thread *thread);
bool points_hold_any(void);

// Whether the thread has just been met, and should go first.
bool points_are_urgent(const struct thread *thread);

// The choice of this kind that the thread's points ask for, the lowest if several do; or 0.
uint32_t points_choice(const struct thread *thread, enum choice_kind kind);

// The thread has taken its step. Returns the thread that must follow at once, if any.
struct thread *points_pass(struct thread *thread);

// Gives up one hold, because nothing else can run.
void points_release_one(void);

// Gives up a chain once others have worked too long during holds: they may loop until the held
// thread goes on.
void points_charge_work(void);
