// The C library's hidden state. unsafe_calls.def is the table.
#pragma once

#include "base/sys.h"

// Takes the steps of a call in this row. Returns whether it will return its state's buffer.
bool unsafe_call_begin(size_t row, const uintptr_t *arguments, uintptr_t pc);
void unsafe_call_note_buffer(size_t row, uintptr_t buffer);
