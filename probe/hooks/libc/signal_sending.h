// Sending a signal is a step, and ends only when the thread that gets it has taken note.
#pragma once

#include "hooks/libc/waiting.h"

void before_sending(int number, uintptr_t pc);
long after_sending(long result);

#define SEND_SIGNAL(call, number, pc) (before_sending(number, pc), after_sending(call))
