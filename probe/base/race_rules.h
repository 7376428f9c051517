// When two pending accesses are a race witness, for the probe and the kernel plugin alike.
#pragma once

#include "base/sys.h"

// In machine code, an atomic load or store is a plain move. So an address that a locked instruction
// touches is taken for a synchronisation variable, and moves to it count as atomic.
void race_rules_add_atomic_address(uintptr_t address);
bool race_rules_is_atomic_address(uintptr_t address);

struct race_side {
    bool is_read, is_atomic, is_move;
};

// Of accesses that overlap. A locked instruction counts even if it has yet to run.
static inline bool race_rules_conflict(struct race_side a, struct race_side b) {
    bool may_both_be = (a.is_atomic || a.is_move) && (b.is_atomic || b.is_move);
    return !(a.is_read && b.is_read) && !(may_both_be && (a.is_atomic || b.is_atomic));
}

// True the first time that a run asks about two sites. A collision only causes a repeat.
bool race_rules_is_new(uintptr_t a, uintptr_t b);

// For a process that serves more than one run.
void race_rules_reset(void);
