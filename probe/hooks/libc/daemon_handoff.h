// A server that forks before it has threads may live on in either process, so for a while neither
// is under control. Control goes to the child if the parent ends at once, as that of a daemon does;
// else to the first that creates a thread. Until then no race can be missed.
#pragma once

#include <time.h>

void daemon_handoff_before_fork(void);
void daemon_handoff_in_child(void);

// Takes control, if the caller is one of the two and the other has not.
void daemon_handoff_claim(void);

// Meanwhile, keeps the clock in line with the one that the process had under control.
void daemon_handoff_shift(clockid_t clock, struct timespec *time);
