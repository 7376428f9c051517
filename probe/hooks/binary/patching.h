// Puts rewritten code into the process.
#pragma once

// The folder in which Deadheat puts the images.
void patching_prepare(const char *folder);

// Patches the modules that are new, once Deadheat has decided on each, and forgets those gone.
void patching_refresh(void);

// In a run, before any of the program's code.
void patching_begin_run(void);
