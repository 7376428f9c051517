#include "state/shared_memory.h"

enum { MAX_MAPPINGS = 1024 };

#define LARGEST_OBJECT (1ULL << 33)

struct mapping {
    uintptr_t start, end, run_wide_start;
};
static struct mapping mappings[MAX_MAPPINGS];
static uint32_t mapping_count;

static const struct mapping *mapping_at(uintptr_t address) {
    static const struct mapping *last = mappings;
    if (last < mappings + mapping_count && address >= last->start && address < last->end)
        return last;
    for (const struct mapping *each = mappings; each < mappings + mapping_count; each++)
        if (address >= each->start && address < each->end) return last = each;
    return NULL;
}

static void add(uintptr_t start, size_t length, uintptr_t run_wide_start) {
    size_t room = LARGEST_OBJECT - run_wide_start % LARGEST_OBJECT;
    if (mapping_count == MAX_MAPPINGS || length > room) channel_note_blind_spot(BLIND_MAPPING);
    if (mapping_count < MAX_MAPPINGS)
        mappings[mapping_count++] =
            (struct mapping){start, start + MIN(length, room), run_wide_start};
}

static uint32_t number_of(struct shared_object object) {
    uint32_t count = MIN(processes->run.objects, MAX_SHARED_OBJECTS), number = 0;
    const struct shared_object *known = processes->objects;
    while (number < count &&
           (object.device == ANONYMOUS_DEVICE || known[number].device != object.device ||
            known[number].inode != object.inode))
        number++;
    if (number == count && count < MAX_SHARED_OBJECTS)
        processes->objects[processes->run.objects++] = object;
    if (number < count) processes->objects[number].is_of_run |= object.is_of_run;
    return number;
}

void shared_memory_add(uintptr_t start, size_t length, struct shared_object object,
                       uint64_t offset) {
    uint32_t number = number_of(object);
    if (number == MAX_SHARED_OBJECTS || offset >= LARGEST_OBJECT)
        return channel_note_blind_spot(BLIND_MAPPING);
    add(start, length, SHARED_MEMORY_SPACE + number * LARGEST_OBJECT + offset);
}

void shared_memory_remove(uintptr_t start, size_t length) {
    uintptr_t end = start + length;
    for (uint32_t i = mapping_count; i > 0; i--) {
        struct mapping old = mappings[i - 1];
        if (old.end <= start || end <= old.start) continue;
        mappings[i - 1] = mappings[--mapping_count];
        if (old.start < start) add(old.start, start - old.start, old.run_wide_start);
        if (end < old.end) add(end, old.end - end, old.run_wide_start + (end - old.start));
    }
}

void shared_memory_move(uintptr_t from, size_t old_length, uintptr_t to, size_t length) {
    uintptr_t run_wide = run_wide_address(from);
    shared_memory_remove(from, old_length);
    shared_memory_remove(to, length);
    if (run_wide != from) add(to, length, run_wide);
}

size_t shared_memory_length_at(uintptr_t address) {
    const struct mapping *mapping = mapping_at(address);
    return mapping ? mapping->end - address : 0;
}

uintptr_t run_wide_address(uintptr_t address) {
    const struct mapping *mapping = LIKELY(!mapping_count) ? NULL : mapping_at(address);
    return mapping ? mapping->run_wide_start + (address - mapping->start) : address;
}

const struct shared_object *shared_object_at(uintptr_t address) {
    uintptr_t run_wide = run_wide_address(address);
    if (run_wide == address) return NULL;
    return &processes->objects[(run_wide - SHARED_MEMORY_SPACE) / LARGEST_OBJECT];
}
