#include "detect/race_witness.h"

#include "detect/benign.h"
#include "detect/debugger.h"
#include "detect/recorder.h"
#include "state/contexts.h"
#include "state/cxx_objects.h"
#include "state/heap.h"
#include "state/memory.h"

// A bit for each 64-byte line that a parked thread is about to touch spares most steps the search.
// An atomic need only look at those of the steps that are none.
static uint64_t pending_lines, pending_plain_lines;

static uint64_t lines_of(const struct step *step) {
    if (step->size > 64) return UINT64_MAX;
    return 1ULL << (step->address >> 6) % 64 | 1ULL << ((step->address + step->size - 1) >> 6) % 64;
}

static bool has_pending_access(const struct thread *thread) {
    return thread->is_pending && (step_is_access(&thread->step) || step_uses_object(&thread->step));
}

static bool is_declared_atomic(const struct step *step) {
    return step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE;
}

static void add_lines(const struct thread *thread) {
    if (!has_pending_access(thread)) return;
    pending_lines |= lines_of(&thread->step);
    if (!is_declared_atomic(&thread->step)) pending_plain_lines |= lines_of(&thread->step);
}

void race_witness_begin_pending(struct thread *thread) {
    thread->is_pending = true;
    add_lines(thread);
}

void race_witness_end_pending(struct thread *thread) {
    thread->is_pending = false;
    pending_lines = pending_plain_lines = 0;
    EACH_LIVE(other) add_lines(other);
}

static struct race_side race_side_of(const struct step *step) {
    return (struct race_side){step_only_reads(step), step_is_atomic(step), step->is_raw};
}

static bool is_read(enum event_kind kind) { return kind == STEP_READ || kind == STEP_ATOMIC_READ; }

static bool overwrites(const struct step *step) {
    return step_is_access(step) && !step_only_reads(step) && !step_is_atomic(step);
}

static bool conflict(const struct step *a, const struct step *b) {
    if (step_uses_object(a) || step_uses_object(b)) return overwrites(a) || overwrites(b);
    // A compare-and-swap may only read. That is asked last, since it takes a look at the memory.
    return race_rules_conflict(race_side_of(a), race_side_of(b)) &&
           !(is_read(step_true_kind(a)) && is_read(step_true_kind(b)));
}

static bool is_race(const struct step *a, const struct step *b) {
    if (!steps_overlap(a, b) || a->ignored || b->ignored || !conflict(a, b)) return false;
    if (benign_covers(a, b)) return false;
    // Two threads that are about to follow one null or wild pointer share no live object.
    uintptr_t address = MAX(a->address, b->address);
    return heap_check(address, 1) == FAILURE_NONE && memory_is_mapped(address);
}

static struct event event_of(struct thread *thread) {
    struct event side = step_event(thread, context_of_step(thread));
    side.kind = step_true_kind(&thread->step);
    return side;
}

static void report_if_race(struct thread *waiting, struct thread *arriving) {
    if (!is_race(&waiting->step, &arriving->step)) return;
    if (!race_rules_is_new(waiting->step.pc, arriving->step.pc)) return;
    struct event first = event_of(waiting), second = event_of(arriving);
    uintptr_t address = MAX(waiting->step.address, arriving->step.address);
    memory_describe(address, cxx_library_state_at(address));
    channel_emit(
        (struct event){.kind = EVENT_RACE_WITNESS,
                       .value = (uint64_t)waiting->locks_held << 32 | arriving->locks_held});
    channel_emit(first);
    channel_emit(second);
    if (debugger) debugger_at_race(&waiting->step, &arriving->step);
}

bool race_witness_is_possible(const struct step *step) {
    return (is_declared_atomic(step) ? pending_plain_lines : pending_lines) & lines_of(step);
}

void race_witness_check(struct thread *thread) {
    if (LIKELY(!race_witness_is_possible(&thread->step))) return;
    EACH_LIVE(other)
    if (other != thread && has_pending_access(other)) report_if_race(other, thread);
}

// One that has been woken is done with a condition or a barrier, but still needs its lock.
static bool waits_in_use(const struct thread *thread) {
    return thread->state == THREAD_BLOCKED && step_uses_object(&thread->step) &&
           (uintptr_t)thread->wait.object == thread->step.address &&
           (!thread->wait.woken || thread->step.kind != STEP_SYNC);
}

void race_witness_check_waiters(struct thread *thread) {
    EACH_LIVE(other) if (waits_in_use(other)) report_if_race(other, thread);
}
