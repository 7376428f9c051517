// The pending steps of the other processes. One that may give up the run token puts its own in the
// memory that they share, so that points, race witnesses and failures reach across processes.
#pragma once

#include "ipc/processes.h"
#include "state/thread.h"

// These two bracket a decision of the scheduler's.
void parked_steps_publish(void);
void parked_steps_withdraw(void);

// Lists those of the other processes, and then gives null. The cursor starts at 0.
struct parked_step *parked_steps_next(uint32_t *cursor);

// With its run-wide address, if it has one; else with none.
struct step parked_step_seen_here(const struct parked_step *parked);
