#include "kernel/plugin/slabs.h"

#define PAGE_DESCRIPTORS 0xFFFFEA0000000000ULL

enum { POISON = 0x6B, POISON_END = 0xA5, RED_ZONE_OF_FREE_OBJECT = 0xBB };
enum { SHORTEST_DESCRIPTOR = 56, LONGEST_DESCRIPTOR = 96, MOST_PAGES_A_SLAB = 32 };

// In struct kmem_cache.
enum { CACHE_SIZES = 24 };

// The size of struct page, 0 until it is known; and the place of its cache.
static uint64_t descriptor_size, cache_field;

static bool is_in_memory(uint64_t address) {
    return address - direct_map < channel->layout.memory_size && address % sizeof address == 0;
}

// Each later page of a slab has the address of the first one's descriptor, plus 1.
static uint64_t descriptor_of_slab(struct cpu *cpu, uint64_t address, uint64_t size) {
    uint64_t page = PAGE_DESCRIPTORS + (address - direct_map) / PAGE * size;
    for (uint64_t field = 0; field < SHORTEST_DESCRIPTOR; field += sizeof field) {
        uint64_t distance = page - (machine_word_at(cpu, page + field) - 1);
        if (distance && distance < MOST_PAGES_A_SLAB * size && distance % size == 0)
            return page - distance;
    }
    return page;
}

// The cache of all caches is one of its own objects, so its slab's descriptor names it.
bool slabs_learn(struct cpu *cpu) {
    uint64_t cache = machine_word_at(cpu, channel->layout.cache_of_caches);
    for (uint64_t size = SHORTEST_DESCRIPTOR;
         !descriptor_size && is_in_memory(cache) && size <= LONGEST_DESCRIPTOR;
         size += sizeof size) {
        uint64_t slab = descriptor_of_slab(cpu, cache, size);
        for (uint64_t field = 0; field < size && !descriptor_size; field += sizeof field) {
            cache_field = field;
            descriptor_size = machine_word_at(cpu, slab + field) == cache ? size : 0;
        }
    }
    return slabs_object_size(cpu, cache);
}

uint32_t slabs_object_size(struct cpu *cpu, uint64_t address) {
    if (!descriptor_size || !is_in_memory(address)) return 0;
    uint64_t cache =
        machine_word_at(cpu, descriptor_of_slab(cpu, address, descriptor_size) + cache_field);
    struct {
        uint32_t stride, object;
    } sizes = {0, 0};
    if (is_in_memory(cache)) machine_read(cpu, cache + CACHE_SIZES, &sizes, sizeof sizes);
    return sizes.object <= sizes.stride && sizes.stride <= LARGEST_OBJECT ? sizes.object : 0;
}

// A slab that has gone back to the page allocator keeps its marks, whoever has the pages now.
bool slabs_is_free(struct cpu *cpu, uint64_t object, uint32_t size) {
    const uint8_t *bytes = machine_at(cpu, object);
    if (bytes[size] != RED_ZONE_OF_FREE_OBJECT || bytes[size - 1] != POISON_END) return false;
    for (uint32_t i = 0; i + 1 < size; i++)
        if (bytes[i] != POISON) return false;
    return slabs_object_size(cpu, object) == size;
}
