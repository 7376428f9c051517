// The fork server's part in a run of several processes: it passes the floor among them.
#pragma once

#include "core/processes.h"

// Before the run is forked.
void chair_begin(void);

// The process that has the floor; null if none has.
struct process *chair_speaker(void);

// Takes back the floor from a process that has given it up or ended, and passes it on. Returns
// whether it did either, or is about to.
bool chair_attend(uint64_t now);

// For a speaker that sleeps, or computes with no hook, behind this gate, and that has no thread to
// take over. Returns false if it keeps the floor, and so time must be kept for it.
bool chair_deals_with_sleeper(uint64_t gate, bool is_busy, uint64_t now);

// Reaps what has ended. If the run is over, gives its wait status.
bool chair_is_over(pid_t run, uint64_t now, int *status);

// Whether some thread of the run could take the turn.
bool chair_has_parked_thread(void);

// Has a parked thread of the process take the turn from behind the gate. False if it has none.
bool chair_poke(const struct process *process, uint64_t gate);
