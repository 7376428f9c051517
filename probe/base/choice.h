// How choices are written; see CHOICE_KIND_SHIFT.
#pragma once

#include "base/protocol.h"

#include <stdbool.h>

static inline enum choice_kind choice_kind_of(uint32_t choice) {
    return choice >> CHOICE_KIND_SHIFT;
}

static inline uint32_t choice_with(enum choice_kind kind, uint32_t option) {
    return kind << CHOICE_KIND_SHIFT | option;
}

static inline uint32_t choice_option_of(uint32_t choice) {
    return choice & ((1 << CHOICE_KIND_SHIFT) - 1);
}

// One site can have steps of several kinds: a wait on a condition takes its mutex again there.
static inline bool choice_is_made_at(uint32_t choice, enum event_kind step) {
    switch (choice_kind_of(choice)) {
    case CHOICE_WAKE_UP:
        return step == STEP_SYNC;
    case CHOICE_STALE_VALUE:
        return step == STEP_READ || step == STEP_ATOMIC_READ || step == STEP_ATOMIC_WRITE;
    case CHOICE_SPURIOUS_FAILURE:
        return step == STEP_ATOMIC_WRITE;
    case CHOICE_SIGNAL:
        return true;
    case CHOICE_ADDRESS_REUSE:
        return step == STEP_ALLOCATE;
    }
    return false;
}
