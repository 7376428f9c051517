// Proves races: one actor is held before its access while another is about to make its own.
#pragma once

#include "qemu/actors.h"

void meeting_begin_run(void);

// Steps on locks can meet whatever their addresses.
bool steps_can_meet(const struct step *a, const struct step *b);

// An address that a locked instruction touches counts as a synchronisation variable.
void meeting_note_locked(uint64_t address);
bool meeting_is_locked(uint64_t address);

// Under the mutex.
void meeting_look(struct actor *actor);
