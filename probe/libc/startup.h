// Takes control of the program if Deadheat started it.
#pragma once

// Before each creation of a thread, the first of which may come before the probe's constructor.
// Under Deadheat it then returns once in each run.
void start_before_thread(void);

// Before the program may lose the right to open files.
void start_before_sandbox(void);
