// A thread without the turn is parked: it sleeps on a futex in its slot of the shared memory, where
// other threads and the fork server leave their orders.
#pragma once

#include "ipc/channel.h"

// A slot that no thread of any process has.
uint32_t park_slot_take(void);
void park_slot_release(uint32_t slot);

// The caller may spare the system call if it is itself the slot's thread.
static inline void park_slot_order(struct park_slot *slot, enum park_order order, bool wakes) {
    __atomic_fetch_or(&slot->orders, order, __ATOMIC_SEQ_CST);
    if (wakes) SYS(SYS_futex, &slot->orders, FUTEX_WAKE, 1);
}
