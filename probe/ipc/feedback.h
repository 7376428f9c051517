// What guides the fuzzing of inputs: the branches that a run takes, and the values that it
// compares. They go through a shared file of their own.
//
// Nothing here counts a step or enters the scheduler, so a run is the same with and without it.
#pragma once

#include "ipc/channel.h"

enum {
    MAX_COUNTERS = 1 << 25,
    MAX_TAKEN = 1 << 18,
    COMPARISON_BYTES = 1 << 20,
    LONGEST_COMPARED = 255,
};

// A branch's name depends on its module's code alone.
struct taken_branch {
    uint64_t name, counter;
};

struct feedback {
    uint64_t taken_count, compared_bytes, counters_used;
    _Alignas(4096) uint32_t counters_end[MAX_MODULES]; // of each module's share
    struct taken_branch taken[MAX_TAKEN];
    uint8_t compared[COMPARISON_BYTES]; // for each comparison: two lengths, then the two values
    uint8_t counters[MAX_COUNTERS];     // Deadheat clears those that are listed as taken
};

// Both are false outside runs that ask for them.
extern bool wants_branches, wants_comparisons;

// Returns whether the folder has the file, which it does only if inputs are fuzzed.
bool feedback_prepare(const char *folder);

// Returns whether this run asks for any feedback.
bool feedback_start(void);

// A module gets the same counters in every run.
uint8_t *feedback_counters(uint64_t module, size_t count);

GENERAL_REGISTERS_ONLY void feedback_count(uint8_t *counter, uint64_t name);

// Whether a comparison at this place is still of interest. Each question counts.
GENERAL_REGISTERS_ONLY bool feedback_admits(uintptr_t pc, uint8_t most);

GENERAL_REGISTERS_ONLY void feedback_compare(const void *left, size_t left_size, const void *right,
                                             size_t right_size);
