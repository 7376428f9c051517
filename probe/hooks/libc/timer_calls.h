// Timer descriptors and the alarm, which follow virtual time, and POSIX timers, which do not.
#pragma once

#include <stdint.h>

// When the alarm is due, if the calling thread has set it as a limit on its own wait; or NEVER.
uint64_t own_alarm_deadline(void);
