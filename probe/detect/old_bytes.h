// Lets a racing read see memory as it was before the write. Only one thread runs, so the old bytes
// can simply lie there from the read's hook until the reader's next one.
#pragma once

#include "state/thread.h"

// Null unless old bytes are in memory.
extern struct thread *old_bytes_reader;

// Words that are out of date for the pending read. A long read gets only its first few.
enum { MOST_OLD_WORDS = 32 };
struct old_bytes {
    uint32_t count;
    uintptr_t writer; // the pc of one of the writes
    struct old_word {
        uintptr_t address;
        uint64_t mask, value;
    } words[MOST_OLD_WORDS];
};

void old_bytes_put(struct thread *reader, const struct old_bytes *old);
void old_bytes_take_back(void);
