#include "hooks/tsan/allocations.h"

#include "base/dynamic.h"
#include "state/heap.h"
#include "state/modules.h"
#include "state/thread.h"

#include <string.h>

// As many as ThreadSanitizer takes.
enum { MOST_INSTALLED = 5 };

struct hooks {
    malloc_hook *on_malloc;
    free_hook *on_free;
};

// Those that the program defines come first.
static struct hooks hooks[1 + MOST_INSTALLED];
static uint32_t installed;

static int asks_about_heap(struct dl_phdr_info *module, UNUSED size_t size, UNUSED void *data) {
    static const char *const prefixes[] = {
        "__sanitizer_get_ownership", "__sanitizer_get_allocated_",  "__sanitizer_get_current_",
        "__sanitizer_get_heap_size", "__sanitizer_install_malloc_", "__tsan_locate_address",
    };
    for (size_t i = 0; dynamic_needs_probe(module) && i < sizeof prefixes / sizeof *prefixes; i++)
        if (dynamic_has_text(module, prefixes[i], strlen(prefixes[i]))) return true;
    return false;
}

static void take_latch(void) { latch_take(&heap_latch); }
static void drop_latch(void) { latch_drop(&heap_latch); }

// The C library's allocator cannot answer, so outside a hunt the probe's must serve.
static void open_heap(void) {
    // A process of a hunt prepares the heap when it joins the run, which may be later.
    if (channel && !modules_are_in_plain_run()) return;
    if (!channel) heap_prepare();
    pthread_atfork(take_latch, drop_latch, drop_latch);
    heap_is_open = true;
}

void allocations_start(malloc_hook *on_malloc, free_hook *on_free) {
    hooks[0] = (struct hooks){on_malloc, on_free};
    if (!heap_is_open && (on_malloc || on_free || dl_iterate_phdr(asks_about_heap, NULL)))
        open_heap();
}

static bool is_for_program(void) { return !self || !self->inside; }

void allocations_note(const void *memory, size_t size) {
    for (uint32_t i = 0; i <= LOAD(installed); i++)
        if (hooks[i].on_malloc && is_for_program()) hooks[i].on_malloc(memory, size);
}

void allocations_note_release(const void *memory) {
    for (uint32_t i = 0; i <= LOAD(installed); i++)
        if (hooks[i].on_free && is_for_program()) hooks[i].on_free(memory);
}

EXPORT int __sanitizer_install_malloc_and_free_hooks(malloc_hook *on_malloc, free_hook *on_free) {
    if (!on_malloc || !on_free || installed == MOST_INSTALLED) return 0;
    hooks[installed + 1] = (struct hooks){on_malloc, on_free};
    return (int)__atomic_add_fetch(&installed, 1, __ATOMIC_RELEASE);
}

static const struct block *live_block_around(const void *memory) {
    const struct block *block = heap_is_open ? heap_block_near((uintptr_t)memory) : NULL;
    return block && !block->is_freed && (uintptr_t)memory - block->start < MAX(block->size, 1)
               ? block
               : NULL;
}

EXPORT const void *__sanitizer_get_allocated_begin(const void *memory) {
    const struct block *block = live_block_around(memory);
    return block ? (const void *)block->start : NULL;
}

// Even a block of no bytes has a size, so that 0 can mean none.
EXPORT size_t __sanitizer_get_allocated_size(const void *memory) {
    const struct block *block = live_block_around(memory);
    return block && block->start == (uintptr_t)memory ? MAX(block->size, 1) : 0;
}

ALIAS(__sanitizer_get_allocated_size_fast, __sanitizer_get_allocated_size);

EXPORT int __sanitizer_get_ownership(const void *memory) {
    return __sanitizer_get_allocated_size(memory) != 0;
}

EXPORT size_t __sanitizer_get_estimated_allocated_size(size_t size) { return size; }
EXPORT size_t __sanitizer_get_current_allocated_bytes(void) { return heap_live_bytes(); }
EXPORT size_t __sanitizer_get_heap_size(void) { return heap_top() - HEAP_START; }

// ThreadSanitizer counts neither, and gives this.
EXPORT size_t __sanitizer_get_free_bytes(void) { return 1; }
EXPORT size_t __sanitizer_get_unmapped_bytes(void) { return 1; }
