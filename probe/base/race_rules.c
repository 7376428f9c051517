#include "base/race_rules.h"

enum { ATOMIC_ADDRESSES = 1 << 16, REMEMBERED_WITNESSES = 512 };

static uintptr_t atomic_addresses[ATOMIC_ADDRESSES];
static bool has_atomic_addresses;
static uint64_t reported[REMEMBERED_WITNESSES];

static uintptr_t *slot_for(uintptr_t address) {
    size_t index = scramble(address);
    uintptr_t *slot = &atomic_addresses[index % ATOMIC_ADDRESSES];
    for (int tries = 0; tries < 8 && *slot && *slot != address; tries++)
        slot = &atomic_addresses[++index % ATOMIC_ADDRESSES];
    return slot;
}

void race_rules_add_atomic_address(uintptr_t address) {
    *slot_for(address) = address;
    has_atomic_addresses = true;
}

bool race_rules_is_atomic_address(uintptr_t address) {
    return has_atomic_addresses && *slot_for(address) == address;
}

bool race_rules_is_new(uintptr_t a, uintptr_t b) {
    uint64_t key = scramble(MIN(a, b)) + MAX(a, b), *slot = &reported[key % REMEMBERED_WITNESSES];
    if (*slot == key) return false;
    *slot = key;
    return true;
}

void race_rules_reset(void) {
    fill_bytes(atomic_addresses, 0, sizeof atomic_addresses);
    fill_bytes(reported, 0, sizeof reported);
}
