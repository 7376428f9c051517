#include "kernel/plugin/record.h"

#include "kernel/plugin/heap.h"
#include "kernel/plugin/stacks.h"

enum { COUNTS = 1 << 19, PROBES = 16, SEEN = 1 << 20 };

// Reads in RCU sections are reported at an address that only a free with no grace period also
// writes.
#define GUARDED_VIEW (1ULL << 62)

struct count {
    uint64_t key;
    uint32_t run, arrivals;
};
static struct count counts[COUNTS];
static uint32_t seen[SEEN];

struct event record_event_of(struct actor *actor, const struct step *step) {
    return (struct event){.kind = step->kind,
                          .thread = actor_number(actor),
                          .context = stack_emit_context(step->context),
                          .address = step->address,
                          .size = step->size,
                          .nth = step->nth,
                          .value = UNKNOWN_VALUE};
}

// Kernel threads have one name, and so one count. 0 if the table is full.
static uint32_t count_arrival(const struct actor *actor, const struct site *site) {
    uint64_t key = scramble(actor->name) + site->pc;
    for (size_t index = scramble(key >> 8) + key, tries = 0; tries < PROBES; tries++) {
        struct count *count = &counts[(index + tries) % COUNTS];
        if (count->run != run_number) *count = (struct count){key, run_number, 0};
        if (count->key == key) return ++count->arrivals;
    }
    return 0;
}

void record_arrival(struct actor *actor) {
    actor->step.context = stack_context(actor);
    uint32_t nth = count_arrival(actor, actor->step.site);
    // An attempt never waits, so it must not count towards a cycle of locks.
    actor->step.nth = actor->progress == STEP_IS_ATTEMPT ? 0 : nth;
}

void record_bare_step(struct actor *actor, enum event_kind kind, uint64_t address) {
    run_emit((struct event){.kind = kind, .thread = actor_number(actor), .address = address});
}

// A CPU that nothing can preempt counts as a lock, which keeps its own data out of the candidates.
static void report_locks(struct actor *actor) {
    if (actor->was_woken) record_bare_step(actor, STEP_IO, actor->key);
    actor->was_woken = false;
    for (uint32_t i = 0; i < actor->passed_count; i++) {
        run_emit(record_event_of(actor, &actor->locks_passed[i]));
        record_bare_step(actor, STEP_UNLOCK, actor->locks_passed[i].address);
    }
    actor->passed_count = 0;
    for (struct held_lock *lock = actor->locks; lock < actor->locks + actor->lock_count; lock++) {
        if (!lock->is_reported) run_emit(record_event_of(actor, &lock->acquisition));
        lock->is_reported = true;
    }
    uint64_t reserved = cpu_is_reserved(actor->cpu) ? actor->cpu - cpus + 1 : 0;
    if (reserved == actor->reported_cpu) return;
    if (actor->reported_cpu) record_bare_step(actor, STEP_UNLOCK, actor->reported_cpu);
    if (reserved) record_bare_step(actor, STEP_LOCK, reserved);
    actor->reported_cpu = reserved;
}

static bool is_wanted(const struct actor *actor, uint64_t value) {
    const struct step *step = &actor->step;
    if (channel->plan.recording == RECORD_EVERY_STEP) return true;
    // After a grace period, no reader shares what an RCU callback touches.
    if (step->is_optimistic || (actor->name == INTERRUPT_NAME && actor->has_waited_for_readers))
        return false;
    uint64_t hash = scramble(step->address + scramble((uint64_t)run_number << 32 | step->context));
    hash += (actor - actors) << 8 | step->kind << 1 | !value;
    for (uint32_t i = 0; i < actor->lock_count; i++)
        hash = scramble(hash) + actor->locks[i].acquisition.address;
    hash = scramble(hash);
    uint32_t *slot = &seen[hash % SEEN], tag = hash >> 32;
    // The lock finder's sites are confirmed by the order of all atomics.
    if (*slot == tag && step->kind != STEP_ATOMIC_WRITE) return false;
    *slot = tag;
    struct site *site = step->site;
    if (site->recorded_in != run_number) site->recorded = 0;
    site->recorded_in = run_number;
    bool is_within_limit = site->recorded++ < channel->plan.record_limit;
    channel->tally.sampled |= !is_within_limit;
    return is_within_limit;
}

void record_step(struct actor *actor) {
    const struct step *step = &actor->step;
    uint64_t value = 0;
    if (step->size > sizeof value || !machine_read(actor->cpu, step->address, &value, step->size))
        value = UNKNOWN_VALUE;
    if (!is_wanted(actor, value)) return;
    report_locks(actor);
    if (step->kind == STEP_LOCK || step->kind == STEP_READ_LOCK) return;
    heap_note_recorded(step->address);
    struct event event = record_event_of(actor, step);
    event.value = value;
    bool has_views = channel->plan.recording == RECORD_DISTINCT;
    bool is_free = step->kind == STEP_FREE;
    if (!has_views || !step->is_guarded || is_free) run_emit(event);
    event.address ^= GUARDED_VIEW;
    if (has_views && step->is_guarded != is_free) run_emit(event);
}

void record_fresh(uint64_t address, uint64_t size) {
    run_emit((struct event){.kind = EVENT_FRESH, .address = address, .value = size});
    run_emit((struct event){.kind = EVENT_FRESH, .address = address ^ GUARDED_VIEW, .value = size});
}
