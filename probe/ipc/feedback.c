#include "ipc/feedback.h"

enum { PLACES = 1 << 14, MOST_WHEN_CROWDED = 4 };

__attribute__((used)) bool wants_branches, wants_comparisons;

static struct feedback *feedback;
static uint8_t arrivals[PLACES];

bool feedback_prepare(const char *folder) {
    feedback = map_shared_file(folder, "feedback", sizeof *feedback);
    return feedback != NULL;
}

bool feedback_start(void) {
    wants_branches = feedback && (channel->plan.extras & EXTRA_BRANCHES);
    wants_comparisons = feedback && (channel->plan.extras & EXTRA_COMPARISONS);
    return wants_branches || wants_comparisons;
}

uint8_t *feedback_counters(uint64_t module, size_t count) {
    uint32_t *end = &feedback->counters_end[module - 1];
    if (!*end) {
        // Modules that share counters only hide some of each other's branches.
        if (feedback->counters_used + count > MAX_COUNTERS) feedback->counters_used = 0;
        *end = feedback->counters_used += count;
    }
    return &feedback->counters[*end - count];
}

// Threads that come back from the kernel, and forked children, get here without the turn. A counter
// is listed before it is raised, because a run can die at any instruction.
void feedback_count(uint8_t *counter, uint64_t name) {
    if (!*counter) {
        uint64_t index = __atomic_fetch_add(&feedback->taken_count, 1, __ATOMIC_SEQ_CST);
        if (index >= MAX_TAKEN) return;
        feedback->taken[index].name = name;
        STORE(feedback->taken[index].counter, counter - feedback->counters);
    }
    if (*counter != UINT8_MAX) STORE(*counter, *counter + 1);
}

// The second half of the room is saved for places that the run has yet to reach.
bool feedback_admits(uintptr_t pc, uint8_t most) {
    uint8_t *count = &arrivals[(pc >> 2) % PLACES];
    if (*count >= most) return false;
    return ++*count <= MOST_WHEN_CROWDED || feedback->compared_bytes < COMPARISON_BYTES / 2;
}

void feedback_compare(const void *left, size_t left_size, const void *right, size_t right_size) {
    size_t size = 2 + left_size + right_size;
    uint64_t start = __atomic_fetch_add(&feedback->compared_bytes, size, __ATOMIC_RELAXED);
    if (start + size > COMPARISON_BYTES) return;
    volatile uint8_t *next = &feedback->compared[start];
    *next++ = left_size;
    *next++ = right_size;
    for (size_t i = 0; i < left_size; i++) *next++ = ((const uint8_t *)left)[i];
    for (size_t i = 0; i < right_size; i++) *next++ = ((const uint8_t *)right)[i];
}
