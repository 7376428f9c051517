// The footprint of a pending step is all that it can change for another thread, or learn of one.
// Two steps whose footprints do not conflict give the same state in either order.
#pragma once

#include "state/thread.h"

struct touch {
    uintptr_t address;
    uint32_t size, flags;
};

struct footprint {
    struct touch touches[2];
    bool must_wait;
};

// Before the calling thread's step on the object.
static inline void footprint_intend(const volatile void *object, enum intent intent,
                                    const volatile void *released) {
    if (self) self->intention = (struct intention){object, released, 0, intent};
}

// `earlier` is the step that the thread's call or instruction has announced before, and will
// perform with this one; or null.
struct footprint footprint_of(const struct thread *thread, const struct step *earlier);

bool footprints_conflict(const struct footprint *one, const struct footprint *other);
