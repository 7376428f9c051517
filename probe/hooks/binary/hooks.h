// The C behind stubs.S.
#pragma once

#include "base/sys.h"

// For hooks that stubs call with nothing saved but rax and the flags.
#define KEEPS_REGISTERS                                                                            \
    __attribute__((used, no_caller_saved_registers, target("general-regs-only")))

// Has the stubs save more than the 16 SSE registers from now on.
void hooks_keep_wide_state(void);

// The first words of a copy, in the order of enum hook_slot.
extern void *const hook_stubs[] __attribute__((visibility("hidden")));
