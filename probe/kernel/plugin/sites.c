#include "kernel/plugin/sites.h"

#include <stdlib.h>

enum { MAX_SITES = 1 << 21, SLOTS = 2 * MAX_SITES };

static struct site sites[MAX_SITES];
static uint32_t slots[SLOTS];
static uint32_t site_count = 1;

struct site *site_at(uint64_t pc) {
    // Neighbours share pages, so that a fresh QEMU touches few.
    size_t index = (scramble(pc >> 10) + pc) % SLOTS;
    while (slots[index] && sites[slots[index]].pc != pc) index = (index + 1) % SLOTS;
    if (slots[index]) return &sites[slots[index]];
    if (site_count == MAX_SITES) return NULL;
    const struct function *function = sites_function_around(pc);
    uint64_t place = function ? (function - channel->functions) << 32 | (pc - function->low) : pc;
    slots[index] = site_count;
    sites[site_count] = (struct site){.pc = pc, .name = scramble(place + 1)};
    return &sites[site_count++];
}

struct site *site_for_plan(uint64_t pc) {
    struct site *site = site_at(pc);
    if (site && !site_is_planned(site)) {
        site->planned_in = run_number;
        site->first_point = 0;
        site->is_watched = false;
    }
    return site;
}

// Functions and hooks both begin with their bounds.
static int compare(const void *pc, const void *entry) {
    const uint64_t *bounds = entry, address = *(const uint64_t *)pc;
    return address < bounds[0] ? -1 : address >= bounds[1];
}

const struct function *sites_function_around(uint64_t pc) {
    return bsearch(&pc, channel->functions, channel->layout.function_count, sizeof(struct function),
                   compare);
}

const struct hook *sites_hook_around(uint64_t pc) {
    return bsearch(&pc, channel->hooks, channel->layout.hook_count, sizeof(struct hook), compare);
}
