// Holds the probe's threads at the plan's points, by the rules of base/point_rules.h.
#pragma once

#include "state/sites.h"
#include "state/thread.h"

void points_arrive(struct thread *thread, const struct site *site);
bool points_hold(const struct thread *thread);
bool points_hold_any(void);

// How much longer the hold that would be given up next may stall the run; NEVER unless it is brief.
uint64_t points_patience(void);

// The signal that the thread's points want to land before its step; or 0.
int points_signal(const struct thread *thread);

// Whether a thread is held until this signal comes; or until something that another process can do.
bool points_await_signal(int signal);
bool points_await_other_process(void);

// The thread has taken its step. Returns the thread that must follow at once, if any. One in
// another process becomes the run's due thread.
struct thread *points_pass(struct thread *thread);

// Gives up one hold, because nothing else can run.
void points_release_one(void);

// Gives up a chain once the others have done the plan's work during holds.
void points_charge_work(void);
