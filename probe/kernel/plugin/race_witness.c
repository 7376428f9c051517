#include "kernel/plugin/race_witness.h"

#include <string.h>

#include "kernel/plugin/ending.h"
#include "kernel/plugin/heap.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/stacks.h"

enum { REMEMBERED_WITNESSES = 512, LOCKED_WORDS = 1 << 14 };

static uint64_t reported[REMEMBERED_WITNESSES];
static uint64_t locked[LOCKED_WORDS];

void race_witness_begin_run(void) {
    memset(reported, 0, sizeof reported);
    memset(locked, 0, sizeof locked);
}

static bool is_access(const struct step *step) { return step->kind <= STEP_FREE; }

static bool overlap(const struct step *a, const struct step *b) {
    return a->address < b->address + b->size && b->address < a->address + a->size;
}

bool steps_can_meet(const struct step *a, const struct step *b) {
    return !is_access(a) || !is_access(b) || overlap(a, b);
}

static uint64_t *locked_slot(uint64_t address) { return &locked[scramble(address) % LOCKED_WORDS]; }

void atomic_addresses_add(uint64_t address) { *locked_slot(address) = address; }

bool race_witness_is_locked(uint64_t address) { return *locked_slot(address) == address; }

static bool is_atomic(const struct step *step) {
    return step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE;
}

// A plain move may be what atomic_read or atomic_set compiles to.
static bool may_be_atomic(const struct step *step) {
    enum action action = step->site->instruction.action;
    return action == ACTION_READ || action == ACTION_WRITE || action == ACTION_ATOMIC;
}

static bool is_excused(const struct step *step, const struct step *other) {
    return !is_access(step) || step->site->is_unpredictable || step->is_optimistic ||
           (step_is_read(step) && step->is_guarded && other->kind != STEP_FREE) ||
           (is_atomic(step) && may_be_atomic(other));
}

static bool is_race(const struct step *a, const struct step *b) {
    return overlap(a, b) && !(step_is_read(a) && step_is_read(b)) && !is_excused(a, b) &&
           !is_excused(b, a);
}

static bool is_new(uint64_t a, uint64_t b) {
    uint64_t key = scramble(MIN(a, b)) + MAX(a, b), *slot = &reported[key % REMEMBERED_WITNESSES];
    if (*slot == key) return false;
    *slot = key;
    return true;
}

static struct event side_of(struct actor *actor) {
    actor->step.context = context_of(actor);
    return event_of(actor, &actor->step);
}

static void report(struct actor *waiting, struct actor *arriving) {
    struct event first = side_of(waiting), second = side_of(arriving);
    heap_describe(MAX(first.address, second.address));
    emit((struct event){.kind = EVENT_RACE_WITNESS,
                        .value = (uint64_t)waiting->lock_count << 32 | arriving->lock_count});
    emit(first);
    emit(second);
    uint64_t a = waiting->step.site->pc, b = arriving->step.site->pc;
    if (channel->plan.race_sites[0] == MIN(a, b) && channel->plan.race_sites[1] == MAX(a, b))
        ending_stop_for_debugger(arriving);
}

void race_witness_check(struct actor *actor) {
    const struct step *step = &actor->step;
    EACH_CPU(cpu) {
        struct actor *other = pending_on(cpu);
        if (other && other != actor && is_race(&other->step, step) &&
            !heap_is_freed(actor->cpu, step->address) &&
            is_new(other->step.site->pc, step->site->pc))
            report(other, actor);
    }
}
