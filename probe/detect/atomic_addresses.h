// In machine code, an atomic load or store is a plain move. So an address that a locked instruction
// touches is taken for a synchronisation variable, and plain moves to it count as atomic.
#pragma once

#include "state/thread.h"

void atomic_addresses_add(uintptr_t address);
bool step_is_atomic(const struct step *step);
