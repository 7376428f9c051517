// The heap guard: an allocator with red zones around its blocks and a quarantine for freed ones.
// Its addresses are fixed, so they repeat from run to run.
#pragma once

#include "ipc/channel.h"

#define HEAP_START 0x200000000000ULL
#define HEAP_SIZE (1ULL << 38)
#define SHADOW_START (HEAP_START + HEAP_SIZE)

enum { SHADOW_RED_ZONE = -1, SHADOW_FREED = -2 };

struct block {
    uintptr_t start;
    struct block *next;
    uint64_t size : 46, is_freed : 1, is_recycled : 1, is_quarantined : 1, size_class : 8;
    uint32_t allocation, release; // contexts
    uint32_t allocator, releaser; // threads
};

// False until the run begins: until then the C library's allocator serves.
extern bool heap_is_open;

// Held across fork, so that the child's copy is whole.
extern bool heap_latch;

void heap_prepare(void);

// Nothing has been allocated beyond this.
uintptr_t heap_top(void);

size_t heap_live_bytes(void);

// Blocks of one class take each other's places.
uint32_t heap_class_for(size_t size, size_t alignment);

// Null if there is no room.
struct block *heap_allocate(size_t size, size_t alignment);

// The block of about this size that was freed last, and has not been given out again; or null.
struct block *heap_last_freed(size_t size, size_t alignment);

// Gives that block out at once, as a real allocator would.
struct block *heap_reuse(struct block *block, size_t size, size_t alignment);

void heap_release(struct block *block);

// Null if no block starts here.
struct block *heap_block_at(uintptr_t start);

// The block that holds the address or, in a red zone, the nearest one; null if none.
struct block *heap_block_near(uintptr_t address);

// The first byte of the range that may not be touched, or 0.
uintptr_t heap_first_bad_byte(uintptr_t address, size_t size);

ALWAYS_INLINE bool heap_contains(uintptr_t address) { return address - HEAP_START < HEAP_SIZE; }

// One byte for each word: 0 if all of it may be touched, 1 to 7 for that many bytes, else negative.
ALWAYS_INLINE int8_t *shadow_of(uintptr_t address) {
    return (int8_t *)(SHADOW_START + ((address - HEAP_START) >> 3));
}

ALWAYS_INLINE bool heap_may_object(uintptr_t address, size_t size) {
    if (!heap_contains(address)) return false;
    int8_t shadow = *shadow_of(address);
    return UNLIKELY(shadow) && (int)((address & 7) + size) > shadow;
}

ALWAYS_INLINE enum failure_kind heap_check(uintptr_t address, size_t size) {
    bool is_in_one_word = size <= 8 - (address & 7);
    if (!heap_contains(address) || (is_in_one_word && !heap_may_object(address, size)))
        return FAILURE_NONE;
    uintptr_t bad = heap_first_bad_byte(address, size);
    if (LIKELY(!bad)) return FAILURE_NONE;
    return *shadow_of(bad) == SHADOW_FREED ? FAILURE_USE_AFTER_FREE : FAILURE_HEAP_OVERFLOW;
}
