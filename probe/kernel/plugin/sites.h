// The instructions of traced code, and the kernel's functions that have a role.
#pragma once

#include "kernel/plugin/decode.h"

struct site {
    uint64_t pc;
    uint64_t name; // the same wherever its module is loaded
    struct instruction instruction;
    bool begins_sequence, is_unpredictable, is_of_helper;
    uint32_t planned_in; // the run that the next two fields are of
    uint16_t first_point;
    bool is_watched;
    uint32_t recorded_in, recorded;
    uint32_t reached_in, delayed_in; // runs
};

// Under the mutex. Null once the table is full.
struct site *site_at(uint64_t pc);

// Under the mutex, for a plan that is about to name it.
struct site *site_for_plan(uint64_t pc);

static inline bool site_is_planned(const struct site *site) {
    return site->planned_in == run_number;
}

// Null if the code is not traced.
const struct function *sites_function_around(uint64_t pc);

const struct hook *sites_hook_around(uint64_t pc);
