// The arena is cut into spans. A span holds slots of one size class, behind an array of their
// records, so that a tolerated overflow damages no bookkeeping.
#include "state/heap.h"

#include <sys/mman.h>

enum {
    SPAN_UNIT = 1 << 14,
    RED_ZONE = 32,
    WIDEST_POISON = 1 << 16,
    CLASSES = 160,
    REMEMBERED_FREES = 8,
    QUARANTINE_BYTES = 64 << 20,
    RETURNED_FROM = 1 << 20,
    HUGE_PAGE = 2 << 20,
};

struct span {
    uintptr_t first_slot;
    size_t slot_size;
    uint32_t capacity, used;
    struct block blocks[];
};

bool heap_is_open, heap_latch;

static uint32_t *first_unit_of_span;
static uintptr_t arena_top = HEAP_START;
static struct span *open_spans[CLASSES];
static struct block *reusable[CLASSES], *oldest_freed, *newest_freed;
static size_t quarantined, live_bytes;

// For each class, a ring of the blocks that were freed last.
static struct block *last_freed[CLASSES][REMEMBERED_FREES];
static uint8_t frees[CLASSES];

void heap_prepare(void) {
    reserve(HEAP_START, HEAP_SIZE + HEAP_SIZE / 8);
    first_unit_of_span = reserve(0, HEAP_SIZE / SPAN_UNIT * sizeof *first_unit_of_span);
    // Small programs stay within the first stretch; large ones would spend their time in faults.
    SYS(SYS_madvise, HEAP_START + HUGE_PAGE, HEAP_SIZE - HUGE_PAGE, MADV_HUGEPAGE);
}

uintptr_t heap_top(void) { return LOAD(arena_top); }

size_t heap_live_bytes(void) { return LOAD(live_bytes); }

static uintptr_t round_up(uintptr_t value, uintptr_t unit) { return (value + unit - 1) & -unit; }

// Steps of 16 bytes up to 128, then four classes for each doubling.
static uint32_t class_of(size_t size) {
    if (size <= 128) return (size + 15) / 16;
    uint32_t power = 63 - __builtin_clzl(size - 1);
    return 9 + (power - 7) * 4 + (((size - 1) >> (power - 2)) & 3);
}

static size_t size_of_class(uint32_t size_class) {
    if (size_class <= 8) return (size_t)size_class * 16;
    return (size_t)(5 + (size_class - 9) % 4) << (5 + (size_class - 9) / 4);
}

static void paint(uintptr_t from, uintptr_t to, int8_t shadow) {
    fill_bytes(shadow_of(from), shadow, (to - from) / 8);
}

static struct span *new_span(size_t slot_size) {
    size_t overhead = sizeof(struct span) + 2 * RED_ZONE, each = slot_size + sizeof(struct block);
    size_t length = round_up(overhead + each, SPAN_UNIT);
    if (length > HEAP_START + HEAP_SIZE - arena_top) return NULL;
    struct span *span = (struct span *)arena_top;
    uint32_t first_unit = (arena_top - HEAP_START) / SPAN_UNIT;
    for (size_t i = 0; i < length / SPAN_UNIT; i++) first_unit_of_span[first_unit + i] = first_unit;
    span->slot_size = slot_size;
    span->capacity = (length - overhead) / each;
    span->first_slot = round_up((uintptr_t)&span->blocks[span->capacity] + RED_ZONE, 16);
    paint(arena_top, span->first_slot, SHADOW_RED_ZONE);
    STORE(arena_top, arena_top + length);
    return span;
}

static struct span *span_of(uintptr_t address) {
    uintptr_t first_unit = first_unit_of_span[(address - HEAP_START) / SPAN_UNIT];
    return (struct span *)(HEAP_START + first_unit * SPAN_UNIT);
}

static uintptr_t slot_of(const struct block *block) {
    const struct span *span = span_of((uintptr_t)block);
    return span->first_slot + (block - span->blocks) * span->slot_size;
}

static struct block *take_slot(uint32_t size_class) {
    struct block *block = reusable[size_class];
    if (block) {
        reusable[size_class] = block->next;
        return block;
    }
    struct span *span = open_spans[size_class];
    if (!span || span->used == span->capacity)
        span = open_spans[size_class] = new_span(size_of_class(size_class));
    return span ? &span->blocks[span->used++] : NULL;
}

// It is CLASSES for a block that is too large.
uint32_t heap_class_for(size_t size, size_t alignment) {
    if (size > HEAP_SIZE / 2 || alignment > HEAP_SIZE / 4) return CLASSES;
    return class_of(size + RED_ZONE + (alignment > 16 ? alignment : 0));
}

// A block that is used again at once keeps its place in the quarantine, and is passed over there.
static struct block *give_out(struct block *block, size_t size, size_t alignment) {
    uint32_t size_class = heap_class_for(size, alignment);
    uintptr_t slot = slot_of(block), start = round_up(slot, MAX(alignment, 16));
    uintptr_t end = start + size, whole_words_end = end & ~7UL;
    *block = (struct block){.start = start,
                            .next = block->next,
                            .size = size,
                            .size_class = size_class,
                            .is_recycled = block->is_freed,
                            .is_quarantined = block->is_quarantined};
    paint(slot, start, SHADOW_RED_ZONE);
    if (block->is_recycled) paint(start, whole_words_end, 0);
    paint(whole_words_end, MIN(slot + size_of_class(size_class), whole_words_end + WIDEST_POISON),
          SHADOW_RED_ZONE);
    if (end & 7) *shadow_of(end) = (int8_t)(end & 7);
    return block;
}

struct block *heap_allocate(size_t size, size_t alignment) {
    uint32_t size_class = heap_class_for(size, alignment);
    if (size_class == CLASSES) return NULL;
    latch_take(&heap_latch);
    struct block *block = take_slot(size_class);
    live_bytes += block ? size : 0;
    latch_drop(&heap_latch);
    return block ? give_out(block, size, alignment) : NULL;
}

struct block *heap_last_freed(size_t size, size_t alignment) {
    uint32_t size_class = heap_class_for(size, alignment);
    for (uint8_t age = 1; size_class < CLASSES && age <= REMEMBERED_FREES; age++) {
        struct block *block =
            last_freed[size_class][(uint8_t)(frees[size_class] - age) % REMEMBERED_FREES];
        if (block && block->is_freed && block->is_quarantined) return block;
    }
    return NULL;
}

struct block *heap_reuse(struct block *block, size_t size, size_t alignment) {
    latch_take(&heap_latch);
    block = block->is_quarantined ? give_out(block, size, alignment) : NULL;
    live_bytes += block ? size : 0;
    latch_drop(&heap_latch);
    return block ? block : heap_allocate(size, alignment);
}

static void recycle_oldest(void) {
    struct block *block = oldest_freed;
    oldest_freed = block->next;
    quarantined -= size_of_class(block->size_class);
    block->is_quarantined = false;
    if (!block->is_freed) return;
    if (block->size >= RETURNED_FROM)
        SYS(SYS_madvise, round_up(block->start, 4096), (block->size - 4096) & -4096UL,
            MADV_DONTNEED);
    block->next = reusable[block->size_class];
    reusable[block->size_class] = block;
}

void heap_release(struct block *block) {
    paint(block->start, round_up(block->start + block->size, 8), SHADOW_FREED);
    latch_take(&heap_latch);
    block->is_freed = true;
    live_bytes -= block->size;
    last_freed[block->size_class][frees[block->size_class]++ % REMEMBERED_FREES] = block;
    if (!block->is_quarantined) {
        block->is_quarantined = true;
        block->next = NULL;
        *(oldest_freed ? &newest_freed->next : &oldest_freed) = block;
        newest_freed = block;
        quarantined += size_of_class(block->size_class);
    }
    while (quarantined > QUARANTINE_BYTES && oldest_freed != block) recycle_oldest();
    latch_drop(&heap_latch);
}

static struct block *block_of_slot(uintptr_t address) {
    if (address < HEAP_START || address >= LOAD(arena_top)) return NULL;
    struct span *span = span_of(address);
    size_t index = address < span->first_slot ? 0 : (address - span->first_slot) / span->slot_size;
    return &span->blocks[MIN(index, span->used - 1)];
}

struct block *heap_block_at(uintptr_t start) {
    struct block *block = block_of_slot(start);
    return block && block->start == start ? block : NULL;
}

struct block *heap_block_near(uintptr_t address) {
    struct block *block = block_of_slot(address);
    if (!block) return NULL;
    const struct span *span = span_of(address);
    uintptr_t end = block->start + block->size;
    bool has_next = block + 1 < &span->blocks[span->used];
    return has_next && address > end && block[1].start - address < address - end ? block + 1
                                                                                 : block;
}

uintptr_t heap_first_bad_byte(uintptr_t address, size_t size) {
    if (!heap_contains(address)) return 0;
    uintptr_t end = address + MIN(size, HEAP_START + HEAP_SIZE - address);
    for (uintptr_t word = address & ~7UL; word < end; word += 8) {
        while (word % 64 == 0 && word + 64 < end && !*(const uint64_t *)shadow_of(word)) word += 64;
        int8_t shadow = *shadow_of(word);
        uintptr_t bad = MAX(word + MAX(shadow, 0), address);
        if (shadow && bad < end) return bad;
    }
    return 0;
}
