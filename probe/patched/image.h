// A module's rewritten code, as PatchImage.java writes it. The parts follow the header in the order
// of its counts; the copy begins at the next page.
#pragma once

#include <stdint.h>

enum { IMAGE_BLOCK_BYTES = 32 };

struct image {
    uint64_t text_start, text_size, text_sum; // the stretch of the module that is replaced
    uint64_t uses_wide_vectors;
    uint64_t block_count, instruction_count, copy_fix_count, text_fix_count;
    uint64_t copy_offset, copy_size;
};

// Which of 32 bytes of old text begin a copied instruction, and how many such came before.
struct image_block {
    uint32_t starts, rank;
};

// The copy's first words. Its code calls through them. Hook.java gives the same order.
enum hook_slot {
    // Each kind of access has a hook for 1, 2, 4, 8, 16, 32 and 64 bytes.
    HOOK_READ = 0,
    HOOK_WRITE = 7,
    HOOK_UPDATE = 14,
    HOOK_ENTRY = 21,
    HOOK_TRANSLATE,
    HOOK_SPECIAL,
    HOOK_SLOTS,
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
