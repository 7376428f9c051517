#include "ipc/park_slots.h"

#include "ipc/processes.h"

uint32_t park_slot_take(void) {
    uint16_t owner = own_place - processes->places + 1;
    for (uint32_t slot = 0; slot < MAX_LIVE_THREADS; slot++) {
        if (processes->slot_owners[slot] ||
            !COMPARE_AND_SWAP(processes->slot_owners[slot], 0, owner))
            continue;
        channel->park_slots[slot] = (struct park_slot){0, 0};
        channel->watch.slots_used = MAX(channel->watch.slots_used, slot + 1);
        return slot;
    }
    channel_refuse(LIMIT_THREADS);
}

void park_slot_release(uint32_t slot) {
    processes->slot_threads[slot] = 0;
    for (uint32_t i = 0; i < MIN(processes->run.parked_used, MAX_PARKED_STEPS); i++)
        if (processes->parked[i].park_slot == slot + 1) processes->parked[i].park_slot = 0;
    for (uint32_t i = 0; i < MIN(processes->run.waits_used, MAX_SHARED_WAITS); i++)
        if (processes->waits[i].park_slot == slot + 1) processes->waits[i].park_slot = 0;
    STORE(channel->park_slots[slot].parked, false);
    STORE(processes->slot_owners[slot], 0);
}
