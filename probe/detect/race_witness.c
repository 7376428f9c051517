#include "detect/race_witness.h"

#include "detect/benign.h"
#include "detect/debugger.h"
#include "detect/parked_steps.h"
#include "detect/recorder.h"
#include "state/contexts.h"
#include "state/cxx_objects.h"
#include "state/heap.h"
#include "state/memory.h"
#include "state/modules.h"
#include "state/shared_memory.h"
#include <errno.h>
#include <fcntl.h>

// A bit for each 64-byte line that a parked thread is about to touch spares most steps the search.
// An atomic need only look at those of the steps that are none.
static uint64_t pending_lines, pending_plain_lines;

static uint64_t lines_of(const struct step *step) {
    if (step->size > 64) return UINT64_MAX;
    return 1ULL << (step->address >> 6) % 64 | 1ULL << ((step->address + step->size - 1) >> 6) % 64;
}

static bool can_race(const struct step *step) {
    return step_is_access(step) || step_uses_object(step) || step_is_on_descriptor(step);
}

static bool has_pending_access(const struct thread *thread) {
    return thread->is_pending && can_race(&thread->step);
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

// A fork uses every descriptor, but only a flag that comes too late makes that a fault.
static bool spoils(const struct step *step, const struct step *other) {
    return step->kind == (other->kind == STEP_FORK ? STEP_CLOSE_ON_EXEC : STEP_CLOSE);
}

static bool is_race_on_descriptor(const struct step *a, const struct step *b) {
    uint64_t descriptor = (MAX(a->address, b->address) - DESCRIPTOR_SPACE) / DESCRIPTOR_STRIDE;
    return (spoils(a, b) || spoils(b, a)) && SYS(SYS_fcntl, descriptor, F_GETFD) >= 0;
}

static bool is_race(const struct step *a, const struct step *b) {
    if (!steps_overlap(a, b) || a->ignored || b->ignored) return false;
    if (step_is_on_descriptor(a)) return is_race_on_descriptor(a, b);
    if (!conflict(a, b) || benign_covers(a, b)) return false;
    // Two threads that are about to follow one null or wild pointer share no live object.
    uintptr_t address = MAX(a->address, b->address);
    return heap_check(address, 1) == FAILURE_NONE && memory_is_mapped(address);
}

static struct event event_of(struct thread *thread) {
    struct event side = step_event(thread, context_of_step(thread));
    side.kind = step_true_kind(&thread->step);
    return side;
}

// The side that waits.
struct rival {
    const struct step *step;
    struct event event;
    uint32_t process, locks_held;
};

static void report(struct rival waiting, struct thread *arriving) {
    const struct step *step = &arriving->step;
    struct event second = event_of(arriving);
    uintptr_t address = MAX(waiting.step->address, step->address);
    memory_describe(address, cxx_library_state_at(address));
    channel_emit(
        (struct event){.kind = EVENT_RACE_WITNESS,
                       .value = (uint64_t)waiting.locks_held << 32 | arriving->locks_held});
    channel_emit_for(waiting.process, waiting.event);
    channel_emit(second);
    if (debugger) debugger_at_race(waiting.step, step);
}

static bool is_new_race(const struct step *waiting, const struct step *arriving) {
    return is_race(waiting, arriving) && race_rules_is_new(waiting->pc, arriving->pc);
}

static void report_if_race(struct thread *waiting, struct thread *arriving) {
    if (is_new_race(&waiting->step, &arriving->step))
        report((struct rival){&waiting->step, event_of(waiting), own_number, waiting->locks_held},
               arriving);
}

// To unmap shared memory changes nothing for another process.
static void check_other_processes(struct thread *thread) {
    struct step own = thread->step;
    own.kind = step_true_kind(&own);
    if (own.kind <= STEP_WRITE && step_is_atomic(&own))
        own.kind = own.kind == STEP_READ ? STEP_ATOMIC_READ : STEP_ATOMIC_WRITE;
    own.address = run_wide_address(own.address);
    own.expected = NULL;
    if (!is_run_wide(own.address) || own.kind == STEP_FREE) return;
    uint32_t cursor = 0;
    for (const struct parked_step *parked; (parked = parked_steps_next(&cursor));) {
        struct step other = parked_step_seen_here(parked);
        if (parked->is_blocked || !can_race(&other) || other.kind == STEP_FREE ||
            !is_new_race(&other, &own))
            continue;
        other.pc = pc_of(parked->site);
        report((struct rival){&other, parked->event, parked->process, parked->locks_held}, thread);
    }
}

// C lets a handler share a volatile sig_atomic_t. Deadheat judges what machine code may be one.
static bool may_be_signal_flag(const struct step *step) {
    if (step->kind > STEP_WRITE || step->size > sizeof(sig_atomic_t) || step->is_raw ||
        step->hides_value)
        return false;
    const struct module *module = module_at(step->pc);
    return step->is_volatile || !module || !module->marks_volatile;
}

// A handler is meant to save errno and put it back.
static void check_interrupted(struct thread *thread) {
    const struct interrupted_step *interrupted = thread->handling.interrupted;
    const struct step *step = &interrupted->step;
    if (can_race(step) && step->address != (uintptr_t)&errno &&
        !(may_be_signal_flag(step) && may_be_signal_flag(&thread->step)) &&
        is_new_race(step, &thread->step))
        report((struct rival){step, interrupted->event, own_number, interrupted->locks_held},
               thread);
}

bool race_witness_is_possible(const struct step *step) {
    return ((is_declared_atomic(step) ? pending_plain_lines : pending_lines) & lines_of(step)) ||
           (UNLIKELY(processes->run.parked_used) && is_run_wide(run_wide_address(step->address)));
}

void race_witness_check(struct thread *thread) {
    if (!can_race(&thread->step)) return;
    if (UNLIKELY(thread->handling.interrupted)) check_interrupted(thread);
    if (LIKELY(!race_witness_is_possible(&thread->step))) return;
    EACH_LIVE(other)
    if (other != thread && has_pending_access(other)) report_if_race(other, thread);
    if (processes->run.parked_used) check_other_processes(thread);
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
