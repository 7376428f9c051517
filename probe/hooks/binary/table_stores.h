// A destructor begins by storing its class's table pointer, which the most derived one finds there
// already. No reader can notice that store.
#pragma once

#include "state/thread.h"

// The program's registers, in the order of their numbers in machine code.
struct register_file {
    uint64_t general[16];
    const uint64_t (*vector)[2];
};

// Whether the step is a write over nothing but pointers to virtual tables.
bool table_stores_may_include(const struct thread *thread, const struct step *step);

// Whether the instruction that makes such a write stores what the memory holds.
bool table_store_changes_nothing(const struct step *step, const uint8_t *instruction,
                                 const struct register_file *registers);
