// The process as a whole: its end, its processors and its randomness.
#pragma once

// From now on the calling process runs as it would without the probe.
void process_leave_control(void);

// Before a call that starts a process.
void process_expect_child(void);

// This process's exit status is to stand for that of a script which ends with 0.
void process_count_status(void);

// Keeps the run on one processor, where passing the turn costs least.
void process_pin(void);
