// A run of the exhaustive search. Each switch point is a decision, and so is each choice. The plan
// gives the first decisions, and the run tells Deadheat what else was open at each.
//
// - A step that would only wait, as for a lock that is held, is not open.
// - A thread that has gone round a loop to no effect takes no further step; see laps.h.
// - A thread is asleep if other runs have covered its step from here. It wakes when a step is taken
//   that conflicts with its own (Godefroid's sleep sets).
// - Beyond the plan the last thread goes on, or else the first that can.
// When no thread is left but one that would exit, the search's part ends. The run then goes on as
// any other, and so ends or shows its deadlock.
#pragma once

#include "state/thread.h"

// True until that part ends.
extern bool is_systematic;

// For each step. Returns whether it is a decision.
bool systematic_arrive(struct thread *thread, bool is_switch_point);

// In place of fairness and the policy. Null if no thread can run, or the search's part has ended.
struct thread *systematic_pick(bool (*is_runnable)(const struct thread *));

// Takes one of the options, each a bit, or the default 0.
uint32_t systematic_option(const struct thread *thread, enum choice_kind kind, uint32_t options);
