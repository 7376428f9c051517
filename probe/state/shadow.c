#include "state/shadow.h"

#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/heap.h"
#include "state/modules.h"

enum { BYTES_NOTED = 4096 };

static struct shadow_line *lines;
static uintptr_t *tags;

// Neighbours stay neighbours, since each page that a run touches costs it a fault.
ALWAYS_INLINE size_t index_of(uintptr_t address) {
    return (address / LINE_BYTES + (address >> 22) * 0x9E37) % SHADOW_LINES;
}

struct shadow_line *shadow_find(uintptr_t address) {
    size_t index = index_of(address);
    return tags && tags[index] == (address | (LINE_BYTES - 1)) ? &lines[index] : NULL;
}

static bool is_surely_mapped(uintptr_t address) {
    EACH_LIVE(thread)
    if (address >= thread->frames_low && address < thread->frames_high) return true;
    return heap_contains(address) || is_permanent(address);
}

__attribute__((noinline)) static struct shadow_line *claim_line(uintptr_t address) {
    if (!tags || !lines) {
        lines = reserve(0, SHADOW_LINES * sizeof *lines);
        tags = reserve(0, SHADOW_LINES * sizeof *tags);
    }
    size_t index = index_of(address);
    if (tags[index]) fill_bytes(&lines[index], 0, sizeof *lines);
    tags[index] = address | (LINE_BYTES - 1);
    lines[index].has_old = is_surely_mapped(address);
    return &lines[index];
}

// The lower it is, the less is lost with the past access when the new one takes its place.
ALWAYS_INLINE int worth_of(const struct past_access *past, const struct past_access *access,
                           const struct thread *thread) {
    if (past->time <= barrier_time) return 1;
    bool is_covered = !(past->bytes & ~access->bytes);
    if (is_covered && past->pc == access->pc && past->lane == access->lane &&
        past->kind == access->kind)
        return 0;
    bool is_read = past->kind == STEP_READ || past->kind == STEP_ATOMIC_READ;
    bool is_implied =
        is_covered && (access->kind == STEP_WRITE || access->kind == past->kind) &&
        comes_before(past->lane, past->time, thread, &thread->ordering.clocks.declared);
    bool is_atomic = past->kind == STEP_ATOMIC_READ || past->kind == STEP_ATOMIC_WRITE;
    return is_implied ? 2 : 3 + !is_read + 2 * !is_atomic;
}

ALWAYS_INLINE void note_word(const struct thread *thread, const struct step *step,
                             uintptr_t address, struct past_access access) {
    struct shadow_line *line = shadow_find(address);
    if (UNLIKELY(!line)) line = claim_line(address);
    struct shadow_word *word = shadow_word_in(line, address);
    access.bytes = bytes_of(step, address);
    access.start = (int32_t)(step->address - address);
    struct past_access *place = word->accesses;
    int least = worth_of(place, &access, thread);
    for (struct past_access *past = place + 1; least && past < word->accesses + ACCESSES_A_WORD;
         past++) {
        int worth = worth_of(past, &access, thread);
        if (worth < least || (worth == least && past->time < place->time)) place = past;
        least = MIN(least, worth);
    }
    *place = access;
    if (step->kind == STEP_WRITE && line->has_old)
        word->old ^= (word->old ^ *(const unaligned64 *)address) & mask_of(access.bytes);
}

void shadow_note(struct thread *thread, const struct step *step) {
    struct past_access access = {.pc = step->pc,
                                 .kind = step->kind,
                                 .lane = thread->ordering.lane,
                                 .time = logical_time,
                                 .callers = context_of_callers(thread),
                                 .nth = step->nth,
                                 .size = MIN(step->size, INT32_MAX),
                                 .thread = thread->index,
                                 .locks = MIN(thread->locks_held, UINT8_MAX)};
    uintptr_t first = step->address & -WORD_BYTES;
    uintptr_t last = (step->address + access.size - 1) & -WORD_BYTES;
    for (uintptr_t word = first; word < last && word - first < BYTES_NOTED; word += WORD_BYTES)
        note_word(thread, step, word, access);
    note_word(thread, step, last, access);
}
