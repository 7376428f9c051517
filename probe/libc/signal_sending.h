// Sending a signal is a step, and ends only when the thread that gets it has taken note.
#pragma once

#include "libc/waiting.h"

void before_sending(uintptr_t pc);
long after_sending(long result);

// For all calls but kill and pthread_kill, which alone are steps in old schedules.
#define SEND_SIGNAL(call, pc)                                                                      \
    (!controlled || plays_old_schedule() ? (call) : (before_sending(pc), after_sending(call)))
