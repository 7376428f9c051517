#include "detect/atomic_addresses.h"

enum { LOCKED_ADDRESSES = 1 << 16 };

static uintptr_t locked[LOCKED_ADDRESSES];
static bool has_locked;

static uintptr_t *locked_slot(uintptr_t address) {
    size_t index = scramble(address);
    uintptr_t *slot = &locked[index % LOCKED_ADDRESSES];
    for (int tries = 0; tries < 8 && *slot && *slot != address; tries++)
        slot = &locked[++index % LOCKED_ADDRESSES];
    return slot;
}

void atomic_addresses_add(uintptr_t address) {
    *locked_slot(address) = address;
    has_locked = true;
}

bool step_is_atomic(const struct step *step) {
    if (step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE) return true;
    return step->is_raw && step->size <= 8 && has_locked &&
           *locked_slot(step->address) == step->address;
}
