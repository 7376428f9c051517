// The work that the workload's calls leave for later: timers, and items of a work queue.
#pragma once

#include "kernel/plugin/actors.h"

void deferred_begin_run(void);

// At the first instruction of queue_work_on. An item that may run on any CPU would wait for its own
// task's, and could never come between two of that task's steps. So it gets another CPU.
void deferred_move_work(struct cpu *cpu);

// Under the mutex, as are the rest.
void deferred_note_timer(uint64_t timer, bool is_high_resolution);

// A timer that is freed while it is set stays due, since the poison hides when it expires.
void deferred_note_free(struct cpu *cpu, uint64_t block, uint32_t size);

// Whether one of those timers is still set, and expires within so many ticks.
bool deferred_has_timer(struct cpu *cpu, uint32_t ticks);
