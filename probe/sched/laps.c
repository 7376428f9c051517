#include "sched/laps.h"

#include "state/modules.h"

#include <unwind.h>

enum { STATES_KEPT = 32, MOST_STACK_BYTES = 1 << 16, VECTOR_BYTES = 16 * 16 };

static struct laps {
    uint64_t states[STATES_KEPT];
    uint32_t count;
    bool has_locked;
} all_laps[MOST_SYSTEMATIC_THREADS];

void laps_note_effect(const struct thread *thread) {
    all_laps[thread->index].count = all_laps[thread->index].has_locked = 0;
}

void laps_note_lock(const struct thread *thread) { all_laps[thread->index].has_locked = true; }

static uint64_t with_words(uint64_t hash, uintptr_t from, uintptr_t to) {
    for (; from + sizeof hash <= to; from += sizeof hash)
        hash = (hash ^ *(const uint64_t *)from) * 0x9E3779B97F4A7C15ULL + (hash >> 29);
    return hash;
}

struct caller {
    uintptr_t stack;
    uint64_t registers[6];
};

// Across a call, only these registers hold anything: rbx, rbp and r12 to r15.
static _Unwind_Reason_Code find_caller(struct _Unwind_Context *frame, void *argument) {
    static const int kept[] = {3, 6, 12, 13, 14, 15};
    struct caller *caller = argument;
    if (is_probe(_Unwind_GetIP(frame))) return _URC_NO_REASON;
    for (int i = 0; i < 6; i++) caller->registers[i] = _Unwind_GetGR(frame, kept[i]);
    caller->stack = _Unwind_GetCFA(frame);
    return _URC_END_OF_STACK;
}

// 0 if it cannot be known.
static uint64_t state_of(const struct thread *thread) {
    const struct step *step = &thread->step;
    uint64_t hash = scramble(step->pc + scramble(step->address + step->kind));
    struct caller caller = {0};
    if ((step->is_raw || thread->is_at_locked_instruction) && thread->vectors) {
        uintptr_t vectors = (uintptr_t)thread->vectors;
        hash = with_words(hash, vectors, vectors + VECTOR_BYTES);
        caller.stack = (uintptr_t)thread->registers;
    } else if (step->pc) {
        _Unwind_Backtrace(find_caller, &caller);
        hash = with_words(hash, (uintptr_t)caller.registers, (uintptr_t)(&caller + 1));
    }
    if (!caller.stack || caller.stack < thread->frames_low ||
        thread->frames_high - caller.stack > MOST_STACK_BYTES)
        return 0;
    return with_words(hash, caller.stack, thread->frames_high) + thread->locks_held;
}

bool laps_is_repeating(const struct thread *thread) {
    struct laps *laps = &all_laps[thread->index];
    uint64_t state = state_of(thread);
    for (uint32_t i = 0; state && i < MIN(laps->count, STATES_KEPT); i++) {
        if (laps->states[i] != state) continue;
        if (laps->has_locked) channel_note_obstacle(OBSTACLE_TO_TRIES);
        return true;
    }
    laps->states[laps->count++ % STATES_KEPT] = state;
    return false;
}
