// Keeps an actor from going on while the others run. All of this is under the mutex.
//
// A hold ends when its condition is met, or when the other CPUs have used its limit of processor
// time, or when they have nothing to do. No hold counts the time for which the host keeps QEMU
// waiting, so a busy host changes no order. Each has a limit in real time too, because not every
// held CPU answers interrupts.
#pragma once

#include "kernel/plugin/actors.h"

enum hold_end { HOLD_MET, HOLD_ALL_IDLE, HOLD_AT_LIMIT, HOLD_RUN_OVER };

void holds_begin_run(void);

// The actor gives up the turn, and does not get it back here. It may restart; see waiters.h.
enum hold_end holds_wait(struct actor *actor, struct wait wait, uint64_t limit);

// Whether a task of the workload waits for a time.
bool holds_see_sleeper(void);
