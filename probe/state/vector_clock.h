// Vector clocks over one logical time, which all threads share because only one runs at once.
#pragma once

#include "base/sys.h"

// Each thread has a lane. Threads that must share one count as ordered.
enum { LANES = 16 };

struct vector_clock {
    int32_t at[LANES];
};

// What is known to come before a thread's next step, or before whoever acquires an object.
struct clocks {
    struct vector_clock declared;   // C++20's happens-before
    struct vector_clock strong;     // the same, if every atomic acquired and released
    struct vector_clock sequential; // and if each store also followed its location's last accesses
};

ALWAYS_INLINE void vector_join(struct vector_clock *restrict to,
                               const struct vector_clock *restrict from) {
    for (int i = 0; i < LANES; i++) to->at[i] = MAX(to->at[i], from->at[i]);
}

static inline void clocks_join(struct clocks *to, const struct clocks *from) {
    vector_join(&to->declared, &from->declared);
    vector_join(&to->strong, &from->strong);
    vector_join(&to->sequential, &from->sequential);
}
