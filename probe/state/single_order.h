// C++20's single order of all that is sequentially consistent ([atomics.order]). It need not be the
// order of the run: it only has to exist. A load of the newest value never prevents that.
#pragma once

#include "state/thread.h"

// An access's place in the coherence order of its location. Reads of one store share theirs.
struct coherence {
    const void *location; // null for a fence
    uint32_t place;
};

// The thread has just made an access, or a sequentially consistent fence. `before` is what its
// clock was until then.
void single_order_note(const struct thread *thread, struct coherence coherence,
                       enum memory_order order, const struct vector_clock *before);

// Whether there would still be such an order after this load, which misses the stores from that
// time on.
bool single_order_allows(const struct thread *thread, struct coherence coherence,
                         enum memory_order order, int32_t missed_from);

void single_order_note_stale(int32_t missed_from);
