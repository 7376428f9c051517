// The sites that this run's plan names, by their address.
#pragma once

#include "ipc/channel.h"

enum { SITE_FILTER_SIZE = 1 << 16 };

struct site {
    uintptr_t pc;
    uint16_t first_point; // plus 1; the rest follow through next_point_at_site
    uint8_t flags;
};

// One entry more, because a stub reads two at once.
extern uint8_t site_filter[SITE_FILTER_SIZE + 1];

void sites_prepare(void);

// Called at the start of a run, and again when the loaded modules change.
void sites_resolve(void);

const struct site *site_find(uintptr_t pc);

// Calls are at least four bytes apart, so the low bits of their addresses tell nothing.
ALWAYS_INLINE bool site_may_be_watched(uintptr_t pc) {
    return site_filter[(pc >> 2) % SITE_FILTER_SIZE];
}
