// The C library's hidden state. unsafe_calls.def is the table.
#pragma once

#include <stdint.h>

void unsafe_calls_prepare(void);

// The name of the state that the address stands for, or whose buffer holds it; null if none.
const char *unsafe_calls_state_at(uintptr_t address);
