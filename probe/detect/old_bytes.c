#include "detect/old_bytes.h"

struct thread *old_bytes_reader;

static struct old_word in_memory[MOST_OLD_WORDS];
static uint64_t newest[MOST_OLD_WORDS];
static uint32_t count;

static void put(const struct old_word *word, uint64_t value) {
    volatile unaligned64 *place = (volatile unaligned64 *)word->address;
    *place ^= (*place ^ value) & word->mask;
}

void old_bytes_put(struct thread *reader, const struct old_bytes *old) {
    for (count = 0; count < old->count; count++) {
        in_memory[count] = old->words[count];
        newest[count] = *(const unaligned64 *)in_memory[count].address;
        put(&in_memory[count], in_memory[count].value);
    }
    old_bytes_reader = reader;
}

// Bytes that code with no hook has written meanwhile are newer still.
void old_bytes_take_back(void) {
    for (uint32_t i = 0; i < count; i++) {
        const struct old_word *word = &in_memory[i];
        if (!((*(const unaligned64 *)word->address ^ word->value) & word->mask))
            put(word, newest[i]);
    }
    old_bytes_reader = NULL;
}
