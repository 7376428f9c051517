#include "state/locations.h"

#include "ipc/channel.h"

static struct location *locations, **buckets;
static uint32_t location_count;

// Neighbours share a page of buckets, since each page that a run touches costs it a fault.
static struct location **bucket_of(uintptr_t address) {
    return &buckets[((address >> 3) + scramble(address >> 16)) % MAX_LOCATIONS];
}

struct location *location_at(uintptr_t address) {
    if (UNLIKELY(!locations)) {
        locations = reserve(0, MAX_LOCATIONS * sizeof *locations);
        buckets = reserve(0, MAX_LOCATIONS * sizeof(void *));
    }
    struct location **bucket = bucket_of(address);
    for (struct location *location = *bucket; location; location = location->next_in_bucket)
        if (location->address == address) return location;
    if (location_count == MAX_LOCATIONS) return NULL;
    struct location *location = &locations[location_count++];
    location->address = address;
    location->next_in_bucket = *bucket;
    return *bucket = location;
}
