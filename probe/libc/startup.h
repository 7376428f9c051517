// Takes control of the program if Deadheat started it.
#pragma once

// Does nothing after the first call. Under Deadheat it returns once in each run.
void start_up(void);
