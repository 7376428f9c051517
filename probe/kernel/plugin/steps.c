#include "kernel/plugin/steps.h"

#include "base/race_rules.h"
#include "kernel/plugin/delays.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/heap.h"
#include "kernel/plugin/locks.h"
#include "kernel/plugin/points.h"
#include "kernel/plugin/race_witness.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/stages.h"
#include "kernel/plugin/turns.h"
#include "kernel/plugin/waiters.h"

#define KASAN_SHADOW 0xFFFFEC0000000000ULL
#define KASAN_SHADOW_SIZE (1ULL << 44)

enum { STACK_SIZE = 1 << 14 };

bool step_is_shared(const struct actor *actor, uint64_t address) {
    return address >= KERNEL_HALF &&
           (address ^ actor->cpu->registers->general[RSP]) >= STACK_SIZE &&
           address - KASAN_SHADOW >= KASAN_SHADOW_SIZE;
}

// The read side of a sequence count lasts until the count is read again.
static bool is_optimistic(struct actor *actor, const struct step *step) {
    if (step->site->begins_sequence) {
        actor->sequence = step->address;
        actor->sequence_depth = actor->depth;
        return true;
    }
    if (actor->depth + 1 < actor->sequence_depth) actor->sequence = 0;
    bool is_inside = actor->sequence && step->kind == STEP_READ;
    if (step->address == actor->sequence) actor->sequence = 0;
    return is_inside;
}

static void fail_on_freed_memory(struct actor *actor) {
    LOCKED;
    if (record_is_on()) record_step(actor);
    bool is_free = actor->step.kind == STEP_FREE;
    ending_fail(actor, is_free ? FAILURE_DOUBLE_FREE : FAILURE_USE_AFTER_FREE, &actor->step);
}

// A workload that takes steps at no new site may be in an endless loop.
static void note_novelty(struct actor *actor, struct site *site) {
    if (site->reached_in != run_number) {
        site->reached_in = run_number;
        channel->tally.repeated_calls = 0;
    }
    channel->tally.repeated_calls += actor->system_call && !actor->has_stepped_in_call;
    actor->has_stepped_in_call = true;
}

static void describe(struct actor *actor, enum event_kind kind, uint64_t address, uint32_t size,
                     enum step_progress progress) {
    struct step *step = &actor->step;
    *step = (struct step){stack_top(actor)->at, address, size, .kind = kind};
    step->is_guarded =
        kind == STEP_FREE ? actor->has_waited_for_readers : kind == STEP_READ && actor->rcu_depth;
    step->is_optimistic = is_optimistic(actor, step);
    if (kind == STEP_ATOMIC_WRITE) {
        race_rules_add_atomic_address(address);
    } else if (kind <= STEP_WRITE && progress == STEP_IS_ACCESS &&
               step->site->instruction.action != ACTION_UPDATE &&
               race_rules_is_atomic_address(address)) {
        step->kind = kind == STEP_READ ? STEP_ATOMIC_READ : STEP_ATOMIC_WRITE;
    }
    actor->progress = progress;
    actor->cpu->steps++;
    actor->cpu->task_steps += actor->name != INTERRUPT_NAME;
    if (actor->is_workload) note_novelty(actor, step->site);
}

static void await_right_to_step(struct actor *actor) {
    LOCKED;
    struct step *step = &actor->step;
    if (!step->has_arrived) {
        if (turn_is_used_up(actor)) turns_give_up(actor, NULL);
        turns_take(actor, true);
        step->has_arrived = true;
        if (record_is_on() || site_is_planned(step->site)) record_arrival(actor);
        if (site_is_planned(step->site)) points_arrive(actor);
        if (site_is_planned(step->site) && step->site->is_watched) delays_consider(actor);
    }
    do {
        points_hold(actor);
        turns_take(actor, true);
    } while (run_is_on && point_rules_hold_rank(&actor->points));
    if (point_rules_is_at(&actor->points, channel->plan.stop - 1)) ending_stop_for_debugger(actor);
    if (pending_count) race_witness_check(actor);
}

void step_begin(struct actor *actor, enum event_kind kind, uint64_t address, uint32_t size,
                enum step_progress progress) {
    if (LIKELY(!actor->is_resuming)) {
        if (stage_is_skipped(actor) && !heap_is_freed(actor->cpu, address)) return;
        describe(actor, kind, address, size, progress);
    }
    if (record_is_on() || site_is_planned(actor->step.site) || turn_is_needed(actor) ||
        turn_is_used_up(actor) || LOAD(pending_count) || actor->is_resuming)
        await_right_to_step(actor);
    if (UNLIKELY(heap_is_freed(actor->cpu, address))) fail_on_freed_memory(actor);
}

void step_end(struct actor *actor) {
    const struct step *step = &actor->step;
    bool has_failed =
        actor->progress == STEP_IS_ATTEMPT && !(uint8_t)actor->cpu->registers->general[RAX];
    if (step->kind == STEP_LOCK || step->kind == STEP_READ_LOCK) {
        if (!has_failed) locks_take(actor, *step);
    } else if (step->size == 1 && !step_is_read(step)) {
        // A kernel that is never preempted has its spin_unlock inline.
        locks_release(actor, step->address);
    }
    actor->progress = STEP_IS_OVER;
    if (!record_is_on() && !actor->points.count) return;
    LOCKED;
    if (record_is_on() && !has_failed) record_step(actor);
    if (actor->points.count) points_pass(actor);
}
