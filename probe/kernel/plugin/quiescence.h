// Tells when nothing in the guest can run but the waiters: each CPU is idle, waits, or spins. What
// is decided only then does not depend on how fast the host runs each CPU.
#pragma once

#include "kernel/plugin/machine.h"

// Grows when each waiter has to let interrupts in, before the guest can count as quiescent.
extern uint32_t restart_round;

void quiescence_prepare(void);

// These two are QEMU's callbacks. They return whether the CPU has just ceased to do anything.
bool quiescence_note_idle(struct cpu *cpu, bool is_idle);
bool quiescence_note_pause(struct cpu *cpu);

// The rest are under the mutex. This one takes a look, and returns whether another is soon needed.
bool quiescence_survey(void);

// As of the last look.
bool quiescence_is_reached(void);

// A waiter has come or gone.
void quiescence_reset(void);

// For a single look, where nobody waits.
bool quiescence_seems_reached(void);

// Changes with each step of a task, and with each entry into the kernel if those count.
uint64_t quiescence_progress(bool counts_entries);
