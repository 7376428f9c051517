// What the probe and the kernel plugin share of CONZZER's search: the names of calls, the filter
// for reports, and the table of the pairs that a plan wants to see concurrent (III-B2).
#pragma once

#include "base/protocol.h"
#include "base/sys.h"

enum { CALL_REPORT_SLOTS = 1 << 23, MAX_BREAKPOINTS = 4 * MAX_CALL_PAIRS };

// A call is a callee, its call site, and the call that it was made in.
static inline uint64_t call_rules_name(uint64_t parent, uint64_t site, uint64_t callee) {
    return scramble(scramble(parent + site) + callee);
}

// An event about two names, and the tag that its slot has once it has been emitted. A collision
// only causes a repeat.
struct call_report {
    struct event event;
    uint32_t *slot, tag;
};

static inline struct call_report call_rules_report(uint32_t *slots, enum event_kind kind,
                                                   uint64_t first, uint64_t second) {
    uint64_t hash = scramble(MIN(first, second) + scramble(MAX(first, second) + kind));
    struct event event = {.kind = kind, .address = first, .value = second};
    return (struct call_report){event, &slots[hash % CALL_REPORT_SLOTS], hash >> 32 | 1};
}

static inline bool call_rules_is_new(struct call_report what) { return *what.slot != what.tag; }

// Of one call, or of a pair of them. Both kinds are in one table.
struct breakpoint {
    uint64_t name;
    uint32_t wanted; // pairs that have yet to be concurrent
    uint32_t holds;  // so far in this run
};

// Fills the table, which is zeroed at first and has room for MAX_BREAKPOINTS.
void call_rules_load(struct breakpoint *memory, const struct call_plan *plan);

// Its count of wanted pairs is 0 if the plan does not name it.
struct breakpoint *call_rules_breakpoint(uint64_t name);

// A thread has entered one call while another is held in the other. Returns whether that pair was
// still wanted. A hold ends when its breakpoint has no wanted pairs left.
bool call_rules_cover(struct breakpoint *entered, struct breakpoint *held);
