// What a run that follows memory orders keeps for each atomic, lock or other object that threads
// synchronise on.
#pragma once

#include "state/vector_clock.h"

enum { MAX_LOCATIONS = 1 << 16 };

struct location {
    uintptr_t address;
    struct location *next_in_bucket;
    struct store *newest, *oldest; // null unless it is an atomic; see store_history.h
    uint32_t store_count;
    struct clocks clocks;         // what was released to it
    struct vector_clock accessed; // the sequential clocks of all who have read or written it
};

// Makes one if there is none. Null if there is no room for that.
struct location *location_at(uintptr_t address);
