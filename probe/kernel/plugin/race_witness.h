// Proves races: one actor is held before its access while another is about to make its own.
#pragma once

#include "kernel/plugin/actors.h"

// Under the mutex.
void race_witness_check(struct actor *actor);
