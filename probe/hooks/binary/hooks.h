// The C behind stubs.S.
#pragma once

#include "base/sys.h"

// For hooks that stubs call with nothing saved but rax and the flags.
#define KEEPS_REGISTERS                                                                            \
    __attribute__((used, no_caller_saved_registers, target("general-regs-only")))

// Bytes that xsave needs; 0 while no rewritten code uses more than the 16 SSE registers.
extern size_t wide_state_size;

void hooks_keep_wide_state(void);

// Fills the first words of a copy.
void hooks_install(void **slots);
