// This process's shared mappings. Each process may have the same bytes at another address, so steps
// on them are compared by a run-wide one.
#pragma once

#include "ipc/processes.h"

// Memory that has no file is told by a device that no file has.
#define ANONYMOUS_DEVICE UINT64_MAX
#define SEGMENT_DEVICE (UINT64_MAX - 1)

// The range now shows the object from this offset on.
void shared_memory_add(uintptr_t start, size_t length, struct shared_object object,
                       uint64_t offset);
void shared_memory_remove(uintptr_t start, size_t length);

// What lay at the old address now lies at the new one, and may have grown.
void shared_memory_move(uintptr_t from, size_t old_length, uintptr_t to, size_t length);

// From the address to the end of its mapping; 0 if it is in none.
size_t shared_memory_length_at(uintptr_t address);

// The address itself, unless it lies in such a mapping.
uintptr_t run_wide_address(uintptr_t address);

// Null unless the address lies in such a mapping.
const struct shared_object *shared_object_at(uintptr_t address);

// Only a fork hands such memory on, so every process that has it is under control.
static inline bool is_anonymous(const struct shared_object *object) {
    return object && object->device == ANONYMOUS_DEVICE;
}

static inline bool is_run_wide(uintptr_t address) {
    return address - RUN_WIDE_SPACE < RUN_WIDE_SPACE / 3;
}
