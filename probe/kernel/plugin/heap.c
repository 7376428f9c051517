#include "kernel/plugin/heap.h"

#include <stdlib.h>

#include "kernel/plugin/deferred.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/slabs.h"
#include "kernel/plugin/stacks.h"

enum { GRANULE = 16, MAX_BLOCKS = 1 << 20 };

struct origin {
    uint32_t thread, context;
};

struct block {
    uint64_t address;
    uint32_t size;
    bool is_freed;
    struct origin allocation, release;
};
static struct block blocks[MAX_BLOCKS];
static uint32_t block_count;

// For each granule of the guest's memory: its block, unless that no longer covers it.
struct granule {
    uint32_t block : 31, was_recorded : 1;
};
static struct granule *granules;

bool heap_prepare(void) {
    granules = calloc((channel->layout.memory_size + LARGEST_OBJECT) / GRANULE, sizeof *granules);
    return granules != NULL;
}

void heap_begin_run(void) { block_count = 1; }

// Of an address that is known to be in memory.
static size_t index_of(uint64_t address) { return (address - direct_map) / GRANULE; }

static struct granule *granule_of(uint64_t address) {
    return address - direct_map < channel->layout.memory_size ? &granules[index_of(address)] : NULL;
}

static struct block *block_around(uint64_t address) {
    const struct granule *granule = granule_of(address);
    if (!granule || !granule->block || granule->block >= block_count) return NULL;
    struct block *block = &blocks[granule->block];
    return address - block->address < block->size ? block : NULL;
}

static struct block *add_block(uint64_t address, uint32_t size) {
    if (block_count == MAX_BLOCKS) return NULL;
    blocks[block_count] = (struct block){.address = address, .size = size};
    for (size_t i = index_of(address); i <= index_of(address + size - 1); i++)
        granules[i].block = block_count;
    return &blocks[block_count++];
}

static struct origin origin_of(struct actor *actor) {
    return (struct origin){actor_number(actor), stack_context(actor)};
}

void heap_allocated(struct cpu *cpu, struct actor *actor, uint64_t address) {
    uint32_t size = slabs_object_size(cpu, address);
    if (!size) return;
    bool was_recorded = false;
    for (size_t i = index_of(address); i <= index_of(address + size - 1); i++) {
        struct granule *at = &granules[i];
        if (!at->block && !at->was_recorded) continue;
        was_recorded |= at->was_recorded;
        *at = (struct granule){0, 0};
    }
    bool is_traced = actor && actor->depth;
    if (!was_recorded && !is_traced) return;
    LOCKED;
    if (was_recorded && record_is_on()) record_fresh(address, size);
    struct block *block = is_traced ? add_block(address, size) : NULL;
    if (block) block->allocation = origin_of(actor);
}

void heap_freed(struct actor *actor, uint64_t address) {
    struct block *block = block_around(address);
    if (!block && !actor->depth) return;
    uint32_t size = slabs_object_size(actor->cpu, address);
    LOCKED;
    if (size && (!block || block->address != address)) block = add_block(address, size);
    if (!size || !block) return;
    deferred_note_free(actor->cpu, address, size);
    block->release = origin_of(actor);
    STORE(block->is_freed, true);
}

bool heap_is_freed(struct cpu *cpu, uint64_t address) {
    const struct block *block = block_around(address);
    return block && LOAD(block->is_freed) && slabs_is_free(cpu, block->address, block->size);
}

void heap_note_recorded(uint64_t address) {
    struct granule *granule = granule_of(address);
    if (granule) granule->was_recorded = true;
}

static struct event event_of_origin(enum event_kind kind, struct origin origin) {
    return (struct event){
        .kind = kind, .thread = origin.thread, .context = stack_emit_context(origin.context)};
}

void heap_describe(uint64_t address) {
    const struct block *block = block_around(address);
    if (!block) {
        enum memory_kind kind = address >= KERNEL_IMAGE ? MEMORY_GLOBAL : MEMORY_OTHER;
        return run_emit((struct event){.kind = EVENT_MEMORY, .size = kind, .address = address});
    }
    struct event event = event_of_origin(EVENT_MEMORY, block->allocation);
    event.size = MEMORY_HEAP;
    event.address = address - block->address;
    event.value = block->size;
    run_emit(event);
    if (block->is_freed) run_emit(event_of_origin(EVENT_FREED, block->release));
}
