// The C library's hidden state. unsafe_calls.def is the table.
#pragma once

void unsafe_calls_prepare(void);
