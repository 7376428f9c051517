// Puts rewritten code into the process.
#pragma once

#include <stdint.h>

// The folder in which Deadheat puts the images.
void patching_prepare(const char *folder);
long patching_open_image(uint64_t number);

// Patches the modules that are new, once Deadheat has decided on each, and forgets those gone.
void patching_refresh(void);

// In a run, before any of the program's code.
void patching_begin_run(void);

// For the fork server before its first run. It cannot ask later, since it passes questions on.
void patching_request_all(void);
