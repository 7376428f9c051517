// The process as a whole: its forks, its end, its processors and its randomness.
#pragma once

void process_prepare(void);

// Keeps the run on one processor, where passing the turn costs least.
void process_pin(void);
