// The last few accesses to each word, in runs that follow memory orders.
#pragma once

#include "state/thread.h"

// A direct-mapped table: a line that another displaces is forgotten.
enum { SHADOW_LINES = 1 << 16, LINE_BYTES = 64, WORD_BYTES = 8, ACCESSES_A_WORD = 4 };

struct past_access {
    uint64_t pc : 48, kind : 4, lane : 4, bytes : 8; // a bit for each byte of the word
    int32_t time;                                    // 0 if there is none
    uint32_t callers, nth, size;                     // callers is a context
    uint32_t thread : 24, locks : 8;
    int32_t start; // of the whole access, from the word
};

struct shadow_word {
    struct past_access accesses[ACCESSES_A_WORD];
    uint64_t old; // each byte as it was before its last plain write
};

struct shadow_line {
    struct shadow_word words[LINE_BYTES / WORD_BYTES];
    bool has_old; // false where a look at the memory might fault
};

// Null if nothing is known of the address's line.
struct shadow_line *shadow_find(uintptr_t address);

ALWAYS_INLINE struct shadow_word *shadow_word_in(struct shadow_line *line, uintptr_t address) {
    return &line->words[address % LINE_BYTES / WORD_BYTES];
}

// The bytes of a word that a step touches.
ALWAYS_INLINE uint8_t bytes_of(const struct step *step, uintptr_t word) {
    uintptr_t from = MAX(step->address, word) - word;
    uintptr_t to = MIN(step->address + step->size - word, WORD_BYTES);
    return (1U << to) - (1U << from);
}

// All bits of those bytes, which follow one another.
ALWAYS_INLINE uint64_t mask_of(uint8_t bytes) {
    return UINT64_MAX << 8 * __builtin_ctz(bytes) & UINT64_MAX >> 8 * (__builtin_clz(bytes) - 24);
}

// Notes the step, which is about to be made. Of a long one, only the start and the end.
void shadow_note(struct thread *thread, const struct step *step);
