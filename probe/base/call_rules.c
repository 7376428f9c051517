#include "base/call_rules.h"

static struct breakpoint *table;
static size_t capacity;

struct breakpoint *call_rules_breakpoint(uint64_t name) {
    for (size_t index = name;; index++) {
        struct breakpoint *slot = &table[index & (capacity - 1)];
        if (slot->name == name || !slot->name) return slot;
    }
}

static uint64_t name_of_pair(uint64_t a, uint64_t b) {
    return scramble(MIN(a, b) + scramble(MAX(a, b)));
}

static void want(uint64_t name) {
    struct breakpoint *slot = call_rules_breakpoint(name);
    slot->name = name;
    slot->wanted++;
}

void call_rules_load(struct breakpoint *memory, const struct call_plan *plan) {
    table = memory;
    fill_bytes(table, 0, capacity * sizeof *table);
    size_t count = MIN(plan->pair_count, MAX_CALL_PAIRS);
    for (capacity = 16; capacity < 4 * count;) capacity *= 2;
    for (const struct call_pair *pair = plan->pairs; pair < plan->pairs + count; pair++) {
        want(name_of_pair(pair->first, pair->second));
        want(pair->first);
        if (pair->second != pair->first) want(pair->second);
    }
}

bool call_rules_cover(struct breakpoint *entered, struct breakpoint *held) {
    struct breakpoint *pair = call_rules_breakpoint(name_of_pair(entered->name, held->name));
    if (!pair->wanted) return false;
    pair->wanted = 0;
    entered->wanted--;
    if (held != entered) held->wanted--;
    return true;
}
