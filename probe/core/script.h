// Saves the switches of this run, and plays back those of an earlier one.
#pragma once

#include "core/thread.h"

void script_start(void);
void script_save(const struct thread *last, const struct thread *next, enum switch_cause cause);

// A wait that does not end in the usual way is saved among the switches.
void script_save_waking(const struct thread *thread, enum sync_role role);
enum sync_role script_waking(const struct thread *thread);

// False once the saved switches are used up, or the run has departed from them.
bool script_is_playing(void);

// Whether the thread, which stands before a step, loses the turn here.
bool script_switches_now(const struct thread *thread);
uint64_t script_step_limit(const struct thread *thread);

// The saved successor, once it can run; null if the run has departed from the script.
struct thread *script_next(struct thread *last, enum switch_cause cause);
