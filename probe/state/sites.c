#include "state/sites.h"

#include "base/point_rules.h"
#include "state/hook_elision.h"
#include "state/modules.h"

uint8_t site_filter[SITE_FILTER_SIZE + 1];

static struct site *table;
static size_t capacity;

void sites_prepare(void) { table = reserve(0, 4 * MAX_WATCHED * sizeof *table); }

static struct site *slot_for(uintptr_t pc) {
    size_t index = (pc * 0x9E3779B97F4A7C15ULL) >> 40;
    for (;; index++) {
        struct site *slot = &table[index & (capacity - 1)];
        if (slot->pc == pc || !slot->pc) return slot;
    }
}

static struct site *add(uint64_t site, uint8_t flags) {
    uintptr_t pc = pc_of(site);
    if (!pc) return NULL;
    struct site *slot = slot_for(pc);
    slot->pc = pc;
    slot->flags |= flags;
    site_filter[(pc >> 2) % SITE_FILTER_SIZE] = 1;
    site_filter[SITE_FILTER_SIZE] = site_filter[0];
    return slot;
}

void sites_resolve(void) {
    const struct plan *plan = &channel->plan;
    fill_bytes(table, 0, capacity * sizeof *table);
    for (capacity = 16; capacity < 2 * (plan->watched_count + plan->point_count);) capacity *= 2;
    for (size_t i = 0; i < plan->watched_count; i++)
        if (channel->watched[i].flags != WATCH_ELIDE)
            add(channel->watched[i].site, channel->watched[i].flags);
    hook_elision_apply();
    for (size_t i = plan->point_count; i > 0; i--) {
        struct site *site = add(channel->points[i - 1].site, WATCH_SWITCH);
        if (!site) continue;
        next_point_at_site[i - 1] = site->first_point;
        site->first_point = i;
    }
}

const struct site *site_find(uintptr_t pc) {
    if (!site_may_be_watched(pc)) return NULL;
    const struct site *slot = slot_for(pc);
    return slot->pc ? slot : NULL;
}
