#include "core/meeting.h"

#include "core/benign.h"
#include "core/contexts.h"
#include "core/cxx_objects.h"
#include "core/debugger.h"
#include "core/heap.h"
#include "core/memory.h"
#include "core/record.h"

enum { REMEMBERED_MEETINGS = 512, LOCKED_ADDRESSES = 1 << 16 };

// A bit for each 64-byte line that a parked thread is about to touch spares most steps the search.
static uint64_t standing_lines;
static uintptr_t locked[LOCKED_ADDRESSES];
static bool has_locked;
static uint64_t reported[REMEMBERED_MEETINGS];

static uint64_t lines_of(const struct step *step) {
    if (step->size > 64) return UINT64_MAX;
    return 1ULL << (step->address >> 6) % 64 | 1ULL << ((step->address + step->size - 1) >> 6) % 64;
}

static bool stands_before_access(const struct thread *thread) {
    return thread->standing && (step_is_access(&thread->step) || step_uses_object(&thread->step));
}

void meeting_stand(struct thread *thread) {
    thread->standing = true;
    if (stands_before_access(thread)) standing_lines |= lines_of(&thread->step);
}

void meeting_leave(struct thread *thread) {
    thread->standing = false;
    standing_lines = 0;
    EACH_LIVE(other) if (stands_before_access(other)) standing_lines |= lines_of(&other->step);
}

static uintptr_t *locked_slot(uintptr_t address) {
    size_t index = scramble(address);
    uintptr_t *slot = &locked[index % LOCKED_ADDRESSES];
    for (int tries = 0; tries < 8 && *slot && *slot != address; tries++)
        slot = &locked[++index % LOCKED_ADDRESSES];
    return slot;
}

void meeting_note_locked(uintptr_t address) {
    *locked_slot(address) = address;
    has_locked = true;
}

bool meeting_is_atomic(const struct step *step) {
    if (step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE) return true;
    return step->is_raw && step->size <= 8 && has_locked &&
           *locked_slot(step->address) == step->address;
}

// A locked instruction that has yet to run makes its address a synchronisation variable too.
static bool are_both_atomic(const struct step *a, const struct step *b) {
    bool may_both_be = (a->is_raw || meeting_is_atomic(a)) && (b->is_raw || meeting_is_atomic(b));
    return may_both_be && (meeting_is_atomic(a) || meeting_is_atomic(b));
}

static bool is_read(enum event_kind kind) { return kind == STEP_READ || kind == STEP_ATOMIC_READ; }

static bool overwrites(const struct step *step) {
    return step_is_access(step) && !step_only_reads(step) && !meeting_is_atomic(step);
}

static bool conflict(const struct step *a, const struct step *b) {
    if (step_uses_object(a) || step_uses_object(b)) return overwrites(a) || overwrites(b);
    return !are_both_atomic(a, b) && !(is_read(step_true_kind(a)) && is_read(step_true_kind(b)));
}

static bool is_race(const struct step *a, const struct step *b) {
    if (!steps_overlap(a, b) || a->ignored || b->ignored || !conflict(a, b)) return false;
    if (benign_covers(a, b)) return false;
    // Two threads that are about to follow one null or wild pointer share no live object.
    uintptr_t address = MAX(a->address, b->address);
    return heap_check(address, 1) == FAILURE_NONE && memory_is_mapped(address);
}

static bool is_news(uintptr_t a, uintptr_t b) {
    uint64_t key = scramble(MIN(a, b)) + MAX(a, b), *slot = &reported[key % REMEMBERED_MEETINGS];
    if (*slot == key) return false;
    *slot = key;
    return true;
}

static struct event side_of(struct thread *thread) {
    struct event side = step_event(thread, context_of_step(thread));
    side.kind = step_true_kind(&thread->step);
    return side;
}

static void describe(uintptr_t address) {
    const char *state = cxx_library_state_at(address);
    if (state) {
        memory_describe_state(state);
    } else {
        memory_describe(address);
    }
}

static void report(struct thread *waiting, struct thread *arriving) {
    struct event first = side_of(waiting), second = side_of(arriving);
    describe(MAX(waiting->step.address, arriving->step.address));
    channel_emit(
        (struct event){.kind = EVENT_MEETING,
                       .value = (uint64_t)waiting->locks_held << 32 | arriving->locks_held});
    channel_emit(first);
    channel_emit(second);
    if (debugger) debugger_at_meeting(&waiting->step, &arriving->step);
}

bool meeting_is_possible(const struct step *step) { return standing_lines & lines_of(step); }

void meeting_look(struct thread *thread) {
    if (LIKELY(!meeting_is_possible(&thread->step))) return;
    EACH_LIVE(other) {
        if (other != thread && stands_before_access(other) &&
            is_race(&other->step, &thread->step) && is_news(other->step.pc, thread->step.pc))
            report(other, thread);
    }
}

// One that has been woken is done with a condition or a barrier, but still needs its lock.
static bool waits_in_use(const struct thread *thread) {
    return thread->state == THREAD_BLOCKED && step_uses_object(&thread->step) &&
           (uintptr_t)thread->wait.object == thread->step.address &&
           (!thread->wait.woken || thread->step.kind != STEP_SYNC);
}

void meeting_look_at_waiters(struct thread *thread) {
    EACH_LIVE(other) {
        if (waits_in_use(other) && is_race(&other->step, &thread->step) &&
            is_news(other->step.pc, thread->step.pc))
            report(other, thread);
    }
}
