// What a program may ask about its heap: <sanitizer/allocator_interface.h>.
#pragma once

#include "hooks/tsan/callbacks.h"

// Takes the hooks that the program defines; either may be null.
void allocations_start(malloc_hook *on_malloc, free_hook *on_free);

// Just after a block is allocated, and just before it is freed. Both may run the program's hooks.
void allocations_note(const void *memory, size_t size);
void allocations_note_release(const void *memory);
