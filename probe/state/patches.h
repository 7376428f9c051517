// The rewritten code in this process, and translation between its addresses and the old ones.
#pragma once

#include "base/patch_image.h"
#include "ipc/channel.h"

struct patch {
    uintptr_t text, copy;
    size_t text_size;
    const struct image_block *blocks;
    const uint32_t *offsets; // of each instruction in the copy
    const struct image *image;
    uint64_t module;
    uint8_t *counters;  // of its branches, if it has hooks for feedback
    void *waiting_text; // its new text, while that is not in place
    bool is_in_force;   // whether the module's text leads to this copy
};

// Where the instruction at an old address now is; 0 if none was copied from there. It is a macro
// because a function would not be inlined into a hook that may use no vector register.
#define PATCH_COPY_OF(patch, address)                                                              \
    ({                                                                                             \
        uintptr_t offset_ = (address) - (patch)->text, found_ = 0;                                 \
        if (offset_ < (patch)->text_size) {                                                        \
            const struct image_block *block_ = &(patch)->blocks[offset_ / IMAGE_BLOCK_BYTES];      \
            uint32_t starts_ = block_->starts << (31 - offset_ % IMAGE_BLOCK_BYTES), count_;       \
            __asm__("popcnt %1, %0" : "=r"(count_) : "r"(starts_) : "cc");                         \
            if (starts_ >> 31)                                                                     \
                found_ = (patch)->copy + (patch)->offsets[block_->rank + count_ - 1];              \
        }                                                                                          \
        found_;                                                                                    \
    })

// A record is unused if its module is 0.
extern struct patch patches[2 * MAX_MODULES];
extern uint32_t patch_count;

// For a trap at an old instruction: where to go on; 0 if the trap is the program's own.
uintptr_t patches_resume_after_trap(uintptr_t address);

// Where the hook of the instruction at an old address begins; 0 if that was not copied.
uintptr_t patches_copy_of(uintptr_t address);

// The old address of the instruction that a copied one belongs to; any other stays as it is.
uintptr_t patches_original_of(uintptr_t address);
