// Calls of stdio. Each is a switch point, so that output whose order is free is seen to vary, and
// is not blamed on a race.
#pragma once

#include "base/protocol.h"

#include <stdio.h>

// The kind is that of a step on the stream's file.
void take_stream_step(FILE *stream, enum event_kind kind, const char *call, uintptr_t pc);

void before_closing_stream(FILE *stream, const char *call, uintptr_t pc);

// -1 if it has none.
int descriptor_of_stream(FILE *stream);
