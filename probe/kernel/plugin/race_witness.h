// Proves races: one actor is held before its access while another is about to make its own.
#pragma once

#include "kernel/plugin/actors.h"

void race_witness_begin_run(void);

// Steps on locks can meet whatever their addresses.
bool steps_can_meet(const struct step *a, const struct step *b);

// An address that a locked instruction touches counts as a synchronisation variable.
void atomic_addresses_add(uint64_t address);
bool race_witness_is_locked(uint64_t address);

// Under the mutex.
void race_witness_check(struct actor *actor);
