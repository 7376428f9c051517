#include "core/benign.h"

enum { MAX_RANGES = 1024 };

static struct step ranges[MAX_RANGES];
static uint32_t range_count;

void benign_add(uintptr_t address, size_t size) {
    ranges[range_count++ % MAX_RANGES] = (struct step){.address = address, .size = size};
}

bool benign_covers(const struct step *a, const struct step *b) {
    for (uint32_t i = 0; i < MIN(range_count, MAX_RANGES); i++)
        if (steps_overlap(&ranges[i], a) && steps_overlap(&ranges[i], b)) return true;
    return false;
}
