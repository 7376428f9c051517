#include "state/patches.h"

enum { INT3 = 0xCC };

struct patch patches[2 * MAX_MODULES];
uint32_t patch_count;

static uint8_t intended_byte(const struct patch *patch, uintptr_t address) {
    const struct image *image = patch->image;
    const uint32_t *end_of_fixes =
        patch->offsets + image->instruction_count + image->copy_fix_count + image->text_fix_count;
    return ((const uint8_t *)end_of_fixes)[address - patch->text];
}

static const struct patch *patch_over(uintptr_t address) {
    for (const struct patch *patch = patches; patch < patches + patch_count; patch++)
        if (address - patch->text < patch->text_size && patch->is_in_force) return patch;
    return NULL;
}

uintptr_t patches_copy_of(uintptr_t address) {
    const struct patch *patch = patch_over(address);
    return patch ? PATCH_COPY_OF(patch, address) : 0;
}

uintptr_t patches_resume_after_trap(uintptr_t address) {
    const struct patch *patch = patch_over(address);
    uintptr_t copied = patches_copy_of(address);
    // Code that was left alone may have a trap of its own, but that is far the rarer cause.
    if (patch && !copied && intended_byte(patch, address) == INT3) channel_refuse(LIMIT_REWRITING);
    return copied;
}

static uintptr_t original_in(const struct patch *patch, uint32_t offset) {
    size_t rank = 0, block = 0;
    for (size_t end = patch->image->instruction_count; end - rank > 1;) {
        size_t middle = (rank + end) / 2;
        *(patch->offsets[middle] <= offset ? &rank : &end) = middle;
    }
    for (size_t end = patch->image->block_count; end - block > 1;) {
        size_t middle = (block + end) / 2;
        *(patch->blocks[middle].rank <= rank ? &block : &end) = middle;
    }
    uint32_t starts = patch->blocks[block].starts;
    for (size_t skipped = patch->blocks[block].rank; skipped < rank; skipped++)
        starts &= starts - 1;
    return patch->text + block * IMAGE_BLOCK_BYTES + __builtin_ctz(starts);
}

uintptr_t patches_original_of(uintptr_t address) {
    for (const struct patch *patch = patches; patch < patches + patch_count; patch++)
        if (patch->module && address - patch->copy < patch->image->copy_size)
            return original_in(patch, address - patch->copy);
    return address;
}
