// Follows the slab allocator. A block counts as freed only while it also still has the poison that
// slub_debug writes, so an allocation that was not seen causes no false alarm.
#pragma once

#include "kernel/plugin/actors.h"

// False if there is no memory for its table.
bool heap_prepare(void);
void heap_begin_run(void);

// Of the slab object that starts here; 0 if it is none.
uint32_t heap_size_of(struct cpu *cpu, uint64_t address);

// The actor is null if it is the agent.
void heap_allocated(struct cpu *cpu, struct actor *actor, uint64_t address);
void heap_freed(struct actor *actor, uint64_t address);

bool heap_is_freed(struct cpu *cpu, uint64_t address);

// Under the mutex, as is the next: Deadheat must learn when this memory is allocated again.
void heap_note_recorded(uint64_t address);

// Reports what the next race witness or failure touched.
void heap_describe(uint64_t address);
