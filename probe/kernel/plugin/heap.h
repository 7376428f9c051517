// Follows the slab allocator. A block counts as freed only while the allocator's own marks say so
// too, so an allocation that was not seen causes no false alarm.
#pragma once

#include "kernel/plugin/actors.h"

// False if there is no memory for its table.
bool heap_prepare(void);
void heap_begin_run(void);

// The actor is null if it is the agent.
void heap_allocated(struct cpu *cpu, struct actor *actor, uint64_t address);
void heap_freed(struct actor *actor, uint64_t address);

bool heap_is_freed(struct cpu *cpu, uint64_t address);

// Under the mutex, as is the next: Deadheat must learn when this memory is allocated again.
void heap_note_recorded(uint64_t address);

// Reports what the next race witness or failure touched.
void heap_describe(uint64_t address);
