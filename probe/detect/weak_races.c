#include "detect/weak_races.h"

#include "detect/benign.h"
#include "detect/debugger.h"
#include "detect/recorder.h"
#include "state/contexts.h"
#include "state/cxx_objects.h"
#include "state/happens_before.h"
#include "state/memory.h"
#include "state/shadow.h"

bool has_read_stale;

static bool is_atomic(enum event_kind kind) {
    return kind == STEP_ATOMIC_READ || kind == STEP_ATOMIC_WRITE;
}

static bool is_read(enum event_kind kind) { return kind == STEP_READ || kind == STEP_ATOMIC_READ; }

// Atomics of different widths are in no conflict, but each has a history that lacks the other.
ALWAYS_INLINE bool needs_order(const struct past_access *past, const struct step *step) {
    if (is_read(past->kind) && is_read(step->kind)) return false;
    return !is_atomic(past->kind) || !is_atomic(step->kind) || past->size != step->size;
}

ALWAYS_INLINE bool is_unordered(const struct past_access *past, const struct thread *thread,
                                const struct step *step, uint8_t bytes) {
    return (past->bytes & bytes) &&
           !comes_before(past->lane, past->time, thread, &thread->ordering.clocks.declared) &&
           needs_order(past, step);
}

bool weak_races_are_absent(const struct thread *thread, const struct step *step) {
    struct shadow_line *line = shadow_find(step->address);
    if (!line) return true;
    const struct shadow_word *word = shadow_word_in(line, step->address);
    uint8_t bytes = bytes_of(step, step->address & -WORD_BYTES);
    for (int i = 0; i < ACCESSES_A_WORD; i++)
        if (is_unordered(&word->accesses[i], thread, step, bytes)) return false;
    return true;
}

static void report(enum event_kind kind, struct thread *thread, const struct past_access *past,
                   const struct step *earlier) {
    // The top bits keep these apart from the witnesses at the same sites.
    uint64_t tag = (uint64_t)kind << SITE_MODULE_SHIFT;
    if (!race_rules_is_new(earlier->pc | tag, thread->step.pc | tag)) return;
    uintptr_t address = MAX(earlier->address, thread->step.address);
    if (!memory_is_mapped(address)) return;
    struct event first = {.kind = past->kind,
                          .thread = past->thread,
                          .address = earlier->address,
                          .size = past->size,
                          .context = context_publish(context_in(past->callers, past->pc)),
                          .nth = past->nth};
    struct event second = step_event(thread, context_of_step(thread));
    memory_describe(address, cxx_library_state_at(address));
    channel_emit(
        (struct event){.kind = kind, .value = (uint64_t)past->locks << 32 | thread->locks_held});
    channel_emit(first);
    channel_emit(second);
    if (debugger && kind == EVENT_WEAK_RACE) debugger_at_race(earlier, &thread->step);
}

// Returns whether it is a weak race.
static bool judge(struct thread *thread, const struct past_access *past, uintptr_t word) {
    const struct step *step = &thread->step;
    struct step earlier = {.pc = past->pc, .address = word + past->start, .size = past->size};
    bool is_meant =
        (is_atomic(past->kind) && is_atomic(step->kind)) || benign_covers(&earlier, step);
    if (!is_meant &&
        comes_before(past->lane, past->time, thread, &thread->ordering.clocks.strong)) {
        report(EVENT_WEAK_RACE, thread, past, &earlier);
        return true;
    }
    if (!is_meant && has_read_stale) report(EVENT_UNORDERED, thread, past, &earlier);
    // A plain or volatile flag may be the program's own way to synchronise.
    if (is_meant || is_read(step->kind)) order_barrier();
    return false;
}

static int32_t time_of_last_write(const struct shadow_word *word, uint8_t bytes) {
    int32_t time = 0;
    for (int i = 0; i < ACCESSES_A_WORD; i++) {
        const struct past_access *past = &word->accesses[i];
        if ((past->bytes & bytes) && !is_read(past->kind)) time = MAX(time, past->time);
    }
    return time;
}

static void check_word(struct thread *thread, struct shadow_line *line, uintptr_t address,
                       struct old_bytes *old) {
    const struct step *step = &thread->step;
    const struct shadow_word *word = shadow_word_in(line, address);
    uint8_t bytes = bytes_of(step, address);
    uint64_t mask = 0;
    for (int i = 0; i < ACCESSES_A_WORD; i++) {
        const struct past_access *past = &word->accesses[i];
        if (!is_unordered(past, thread, step, bytes) || !judge(thread, past, address)) continue;
        if (step->kind != STEP_READ || past->kind != STEP_WRITE || !line->has_old ||
            past->time < time_of_last_write(word, past->bytes & bytes))
            continue;
        mask |= mask_of(past->bytes & bytes);
        old->writer = past->pc;
    }
    if (mask && old->count < MOST_OLD_WORDS && ((*(const unaligned64 *)address ^ word->old) & mask))
        old->words[old->count++] = (struct old_word){address, mask, word->old};
}

void weak_races_check(struct thread *thread, struct old_bytes *old) {
    const struct step *step = &thread->step;
    uintptr_t end = step->address + MIN(step->size, (size_t)SHADOW_LINES * LINE_BYTES);
    for (uintptr_t word = step->address & -WORD_BYTES; word < end; word += WORD_BYTES) {
        struct shadow_line *line = shadow_find(word);
        if (line) check_word(thread, line, word, old);
        if (!line) word |= LINE_BYTES - WORD_BYTES;
    }
}
