// The C behind stubs.S.
#pragma once

#include "core/sys.h"

// Bytes that xsave needs; 0 while no rewritten code uses more than the 16 SSE registers.
extern size_t wide_state_size;

void hooks_keep_wide_state(void);

// Fills the first words of a copy.
void hooks_install(void **slots);
