#include "kernel/plugin/machine.h"

#include <string.h>

#define FRAME_BITS 0x000FFFFFFFFFF000ULL

enum { PAGE_SHIFT = 12, PRESENT = 1, LARGE = 1 << 7, IMAGE_SIZE = 512 << 20 };

// Up to Linux 4.19, and from then on.
#define OLD_DIRECT_MAP 0xFFFF880000000000ULL
#define NEW_DIRECT_MAP 0xFFFF888000000000ULL

struct cpu cpus[GUEST_CPUS];
uint64_t direct_map = NEW_DIRECT_MAP;

static const uint8_t *memory;

bool machine_locate(uint64_t address, void *host_address) {
    if (!LOAD(memory) && address - KERNEL_IMAGE < IMAGE_SIZE && host_address)
        STORE(memory, (uint8_t *)host_address - (address - KERNEL_IMAGE));
    return LOAD(memory) != NULL;
}

// The physical address, or one beyond all memory.
static uint64_t walk(uint64_t address) {
    uint64_t table = channel->layout.page_table - KERNEL_IMAGE;
    for (int shift = 39; table < channel->layout.memory_size; shift -= 9) {
        uint64_t entry = ((const uint64_t *)(memory + table))[address >> shift & 511];
        if (!(entry & PRESENT)) break;
        table = entry & FRAME_BITS;
        uint64_t within = (1ULL << shift) - 1;
        if (shift == PAGE_SHIFT || (entry & LARGE)) return (table & ~within) | (address & within);
    }
    return UINT64_MAX;
}

const void *machine_at(struct cpu *cpu, uint64_t address) {
    uint64_t size = channel->layout.memory_size, page = address >> PAGE_SHIFT;
    if (address - direct_map < size) return memory + (address - direct_map);
    if (address < KERNEL_HALF) return NULL;
    __auto_type known = &cpu->translations[page % TRANSLATIONS];
    if (known->page != page) {
        uint64_t frame = walk(page << PAGE_SHIFT);
        if (frame >= size) return NULL;
        known->page = page;
        known->frame = frame;
    }
    return memory + known->frame + address % PAGE;
}

bool machine_read(struct cpu *cpu, uint64_t address, void *into, size_t size) {
    while (size) {
        size_t part = MIN(size, PAGE - address % PAGE);
        const void *from = machine_at(cpu, address);
        if (!from) return false;
        memcpy(into, from, part);
        into = (char *)into + part;
        address += part;
        size -= part;
    }
    return true;
}

uint64_t machine_word_at(struct cpu *cpu, uint64_t address) {
    uint64_t word = 0;
    return machine_read(cpu, address, &word, sizeof word) ? word : 0;
}

void machine_begin_run(void) {
    const struct kernel_layout *layout = &channel->layout;
    const uint64_t *areas = (const uint64_t *)(memory + (layout->per_cpu_offsets - KERNEL_IMAGE));
    direct_map = walk(OLD_DIRECT_MAP + PAGE) == PAGE ? OLD_DIRECT_MAP : NEW_DIRECT_MAP;
    EACH_CPU(cpu) {
        memset(cpu->translations, 0, sizeof cpu->translations);
        cpu->current_task = machine_at(cpu, areas[cpu - cpus] + layout->current_task);
        cpu->preempt_count = machine_at(cpu, areas[cpu - cpus] + layout->preempt_count);
        cpu->actor = NULL;
        cpu->accessing = NULL;
        cpu->steps = cpu->calls = 0;
    }
}
