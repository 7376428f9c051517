// The process as a whole: its forks, its end, its processors and its randomness.
#pragma once

void process_prepare(void);

// From now on the calling process runs as it would without the probe.
void process_leave_control(void);

// Keeps the run on one processor, where passing the turn costs least.
void process_pin(void);
