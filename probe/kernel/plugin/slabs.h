// What SLUB's own records say of an address. Their layout differs from release to release, and is
// learnt from the guest's memory.
#pragma once

#include "kernel/plugin/machine.h"

enum { LARGEST_OBJECT = 1 << 16 };

// Returns whether the layout is known.
bool slabs_learn(struct cpu *cpu);

// Of the objects in the slab that has this address; 0 if it is in none.
uint32_t slabs_object_size(struct cpu *cpu, uint64_t address);

// Whether slub_debug has marked the object as free. However an object is allocated, that changes
// its red zone, while its poison may stay until it is first written.
bool slabs_is_free(struct cpu *cpu, uint64_t object, uint32_t size);
