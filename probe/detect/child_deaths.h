// A child's death, which its parent may expect. Deadheat decides; see Deaths.java.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Whether the signal is to end the process with no report: another process has sent it to a child,
// or it comes while this one may not write events.
bool death_is_imposed(const siginfo_t *signal);

// After the report of a failure that kills with this signal. Returns only if it ends the run.
void death_submit(int signal);
