// The last stores to each atomic, and which of them C++20 lets a load read.
//
// Modification order is the order in which the run made the stores, and a load reads one that has
// been made. So there is no load buffering, and no store is placed before an earlier one.
#pragma once

#include "state/locations.h"
#include "state/thread.h"

typedef unsigned __int128 atomic_value;

struct store {
    atomic_value value;
    struct store *older, *newer;
    uintptr_t pc;    // 0 if no hook saw it
    uint64_t clock;  // the virtual time
    uint32_t name;   // the same in every run
    uint32_t number; // in modification order
    uint32_t lane;
    int32_t time;
    struct vector_clock released; // by the release sequences that it belongs to
    struct vector_clock seen;     // when each lane first wrote or read it; 0 if it has not
};

// The history of the atomic that the thread's step accesses, which ends with the value that is in
// memory. Null beyond the limit of locations.
struct location *history_of(const struct thread *thread, atomic_value in_memory);

// Whether coherence lets a load by the thread read the store before this one.
bool history_may_miss(const struct store *store, const struct thread *thread);

// The two halves of an atomic operation, by the thread's step.
void history_read(struct thread *thread, struct location *location, struct store *store,
                  enum memory_order order);
void history_write(struct thread *thread, struct location *location, atomic_value value,
                   enum memory_order order, bool is_update);
