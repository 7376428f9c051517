// A module's rewritten code, as PatchImage.java writes it. The parts follow the header in the order
// of its counts; the copy begins at the next page.
#pragma once

#include <stdint.h>

enum { IMAGE_BLOCK_BYTES = 32 };

// A module's first counters are for the targets of indirect jumps, by their hash.
enum { JUMP_COUNTER_BITS = 14 };

struct image {
    uint64_t text_start, text_size, text_sum; // the stretch of the module that is replaced
    uint64_t uses_wide_vectors;
    uint64_t counter_count; // 0 without hooks for feedback
    uint64_t block_count, instruction_count, copy_fix_count, text_fix_count;
    uint64_t copy_offset, copy_size;
};

// Which of 32 bytes of old text begin a copied instruction, and how many such came before.
struct image_block {
    uint32_t starts, rank;
};

// The copy's first words. Its code calls through them.
enum hook_slot {
    // Each kind of access has a hook for 1, 2, 4, 8, 16, 32 and 64 bytes.
    HOOK_READ = 0,
    HOOK_WRITE = 7,
    HOOK_UPDATE = 14,
    HOOK_ENTRY = 21,
    HOOK_TRANSLATE,
    HOOK_SPECIAL,
    HOOK_BRANCH,
    HOOK_COMPARE,
    HOOK_SLOTS,
    // The probe's own words.
    SLOT_PATCH = HOOK_SLOTS,
    SLOT_COUNTERS,
    COPY_SLOTS,
};

// The special hook finds one of these, and a size, in the two bytes after its call.
enum special {
    SPECIAL_LOCKED,
    SPECIAL_EXCHANGE,
    SPECIAL_COMPARE_EXCHANGE,
    SPECIAL_COPY,
    SPECIAL_FILL,
    SPECIAL_PAUSE,
};

enum compare_flag {
    COMPARE_LEFT_IN_MEMORY = 1, // the hook gets the address
    COMPARE_RIGHT_IN_MEMORY = 2,
    COMPARE_SUBTRACTED = 4, // the left value is the instruction's result
    COMPARE_XORED = 8,
    COMPARE_CASES = 16, // the right value is the last index of a jump table
};

// The compare hook finds this as the operand of a nop after its call.
struct __attribute__((packed)) compare_request {
    uint8_t size, flags;
    int16_t bias; // what was taken from the left value before
};
