#include "hooks/binary/patching.h"

#include "hooks/binary/hooks.h"
#include "ipc/client.h"
#include "ipc/feedback.h"
#include "ipc/processes.h"
#include "state/hook_elision.h"
#include "state/modules.h"
#include "state/patches.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { SEARCH_STEP = 1 << 18 };

// Leaves room for the module's own size within the reach of a 32-bit displacement.
#define FARTHEST_COPY (3LL << 29)

static char image_folder[256];
static bool is_fuzzed, gives_feedback;

void patching_prepare(const char *folder) {
    snprintf(image_folder, sizeof image_folder, "%s", folder);
    is_fuzzed = feedback_prepare(folder);
}

long patching_open_image(uint64_t number) {
    char path[sizeof image_folder + 32];
    snprintf(path, sizeof path, "%s/patch-%lu", image_folder, number);
    return SYS(SYS_open, path, O_RDONLY | O_CLOEXEC);
}

// Below the module; or, for a program at a fixed low address, far above it and its break.
static uintptr_t map_copy_near(uintptr_t text, long file, const struct image *image) {
    uintptr_t top = text > FARTHEST_COPY ? text : text + FARTHEST_COPY;
    for (uintptr_t distance = image->copy_size; distance < FARTHEST_COPY; distance += SEARCH_STEP) {
        long address = (long)(top - distance) & -PAGE;
        if (SYS(SYS_mmap, address, image->copy_size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, image->copy_offset) == address)
            return address;
    }
    channel_refuse(LIMIT_ROOM_FOR_COPY);
}

static const uint32_t *fix(uintptr_t bytes, const uint32_t *offsets, size_t count, int64_t change) {
    for (size_t i = 0; i < count; i++) *(unaligned32 *)(bytes + offsets[i]) += (uint32_t)change;
    return offsets + count;
}

static uint64_t sum_of(const uint8_t *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + bytes[i];
    return sum;
}

static void protect(uintptr_t start, size_t size, int protection) {
    if (SYS(SYS_mprotect, start & -PAGE, size + start % PAGE, protection) < 0)
        channel_refuse(LIMIT_ROOM_FOR_COPY);
}

static size_t size_of_pages(const struct patch *patch) {
    return (patch->text % PAGE + patch->text_size + PAGE - 1) & -PAGE;
}

static void put_text_in_place(struct patch *patch) {
    size_t size = size_of_pages(patch);
    if (SYS(SYS_mremap, patch->waiting_text, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
            patch->text & -PAGE) < 0)
        channel_refuse(LIMIT_ROOM_FOR_COPY);
    for (struct patch *other = patches; other < patches + patch_count; other++)
        if (other->text == patch->text) other->is_in_force = other == patch;
    patch->waiting_text = NULL;
}

// A copy with hooks for feedback serves only the runs that ask for it. So the others lose no speed,
// and a failure is confirmed without those hooks. Returns where to write.
static uintptr_t set_text_aside(struct patch *patch) {
    patch->waiting_text = reserve(0, size_of_pages(patch));
    memcpy(patch->waiting_text, (void *)(patch->text & -PAGE), size_of_pages(patch));
    return (uintptr_t)patch->waiting_text + patch->text % PAGE;
}

// Displacements were written as if both the module and the copy lay at address 0.
static void apply(struct patch *patch, uintptr_t base, long file) {
    const struct image *image = patch->image;
    patch->text_size = image->text_size;
    patch->blocks = (const struct image_block *)(image + 1);
    patch->offsets = (const uint32_t *)(patch->blocks + image->block_count);
    patch->copy = map_copy_near(patch->text, file, image);
    int64_t distance = (int64_t)(base - patch->copy);
    const uint32_t *text_fixes = fix(patch->copy, patch->offsets + image->instruction_count,
                                     image->copy_fix_count, distance);
    for (int i = 0; i < HOOK_SLOTS; i++) ((void **)patch->copy)[i] = hook_stubs[i];
    ((const struct patch **)patch->copy)[SLOT_PATCH] = patch;
    if (image->counter_count)
        patch->counters = feedback_counters(patch->module, image->counter_count);
    ((uint8_t **)patch->copy)[SLOT_COUNTERS] = patch->counters;
    if (image->uses_wide_vectors) hooks_keep_wide_state();
    protect(patch->copy, image->copy_size, PROT_READ | PROT_EXEC);

    patch->is_in_force = !patch->counters;
    uintptr_t text = patch->is_in_force ? patch->text : set_text_aside(patch);
    protect(text, image->text_size, PROT_READ | PROT_WRITE);
    memcpy((void *)text, text_fixes + image->text_fix_count, image->text_size);
    fix(text, text_fixes, image->text_fix_count, -distance);
    protect(text, image->text_size, PROT_READ | PROT_EXEC);
}

static void put_feedback_in_place(void) {
    for (struct patch *patch = patches; gives_feedback && patch < patches + patch_count; patch++)
        if (patch->waiting_text) put_text_in_place(patch);
}

void patching_begin_run(void) {
    gives_feedback = feedback_start();
    put_feedback_in_place();
}

static struct patch *free_record(void) {
    for (uint32_t i = 0; i < patch_count; i++)
        if (!patches[i].module) return &patches[i];
    return &patches[patch_count++];
}

// Returns false if the code in memory is not that of the file, as after text relocations.
static bool load_image(const struct module *module, uint64_t number) {
    long file = patching_open_image(number);
    if (file < 0 && client) file = client_fetch_image(number);
    long size = SYS(SYS_lseek, file, 0, SEEK_END);
    if (size <= 0 && number != module->number) {
        SYS(SYS_close, file);
        return false;
    }
    const struct image *image = (void *)SYS(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (file < 0 || (long)image < 0) channel_refuse(LIMIT_ROOM_FOR_COPY);
    uintptr_t text = module->base + image->text_start;
    bool fits = text >= module->low && text + image->text_size <= module->high &&
                sum_of((const uint8_t *)text, image->text_size) == image->text_sum;
    if (fits) {
        struct patch *patch = free_record();
        *patch = (struct patch){.text = text, .image = image, .module = module->number};
        apply(patch, module->base, file);
    }
    SYS(SYS_close, file);
    return fits;
}

// A prebuilt module may have a second image, for feedback. That needs the old text, so goes first.
static bool load(const struct module *module) {
    if (is_fuzzed) load_image(module, module->number + MAX_MODULES);
    bool fits = load_image(module, module->number);
    put_feedback_in_place();
    return fits;
}

static bool belongs_to(const struct patch *patch, const struct module *module) {
    return module && patch->module == module->number &&
           patch->text == module->base + patch->image->text_start;
}

static void forget_unloaded(void) {
    for (struct patch *patch = patches; patch < patches + patch_count; patch++) {
        if (!patch->module || belongs_to(patch, module_at(patch->text))) continue;
        SYS(SYS_munmap, patch->copy, patch->image->copy_size);
        SYS(SYS_munmap, patch->image, patch->image->copy_offset + patch->image->copy_size);
        if (patch->waiting_text) SYS(SYS_munmap, patch->waiting_text, size_of_pages(patch));
        *patch = (struct patch){0};
    }
}

static bool is_patched(const struct module *module) {
    for (uint32_t i = 0; i < patch_count; i++)
        if (belongs_to(&patches[i], module)) return true;
    return false;
}

void patching_request_all(void) {
    wants_patches = true;
    for (uint64_t i = 0; i < channel->module_count; i++) {
        COMPARE_AND_SWAP(channel->modules[i].patching, PATCHING_UNDECIDED, PATCHING_REQUESTED);
        COMPARE_AND_SWAP(channel->modules[i].patching, PATCHING_DEFERRED, PATCHING_REQUESTED);
    }
}

void patching_refresh(void) {
    if (client && client->is_unpatched) return;
    bool takes_all = !processes->patches_on_request || wants_patches;
    if (!takes_all && !cxx_library_of_objects) return;
    forget_unloaded();
    struct module *module;
    for (uint32_t i = 0; (module = module_by_index(i)); i++) {
        if (!module->number || !(takes_all || module == cxx_library_of_objects)) continue;
        struct module_entry *entry = &channel->modules[module->number - 1];
        processes_ask_deadheat(&entry->patching, PATCHING_UNDECIDED);
        COMPARE_AND_SWAP(entry->patching, PATCHING_DEFERRED, PATCHING_REQUESTED);
        processes_ask_deadheat(&entry->patching, PATCHING_REQUESTED);
        if (entry->patching != PATCHING_READY) continue;
        if (is_patched(module) || load(module)) {
            module->instrumented = true;
        } else {
            entry->patching = PATCHING_MISFIT;
        }
    }
    if (self) hook_elision_apply();
}
