// A server that forks before it has threads may live on in either process. Control is then vacant
// and both are its heirs. It goes to the child if the parent ends at once, as that of a daemon
// does; else to the first that creates a thread. Until then no race can be missed.
#pragma once

#include <time.h>

void daemon_handoff_before_fork(void);
void daemon_handoff_in_child(void);

// Takes control, if the caller is an heir and no other has.
void daemon_handoff_claim(void);

// Keeps an heir's clock in line with the one that it had under control.
void daemon_handoff_shift(clockid_t clock, struct timespec *time);
