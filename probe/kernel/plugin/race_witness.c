#include "kernel/plugin/race_witness.h"

#include "base/race_rules.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/heap.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/waiters.h"

// A plain move may be what atomic_read or atomic_set compiles to.
static struct race_side race_side_of(const struct step *step) {
    enum action action = step->site->instruction.action;
    bool is_atomic = step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE;
    bool is_move = action == ACTION_READ || action == ACTION_WRITE;
    return (struct race_side){step_is_read(step), is_atomic, is_move};
}

static bool is_excused(const struct step *step, const struct step *other) {
    return !step_is_access(step) || step->site->is_unpredictable || step->is_optimistic ||
           (step_is_read(step) && step->is_guarded && other->kind != STEP_FREE);
}

static bool is_race(const struct step *a, const struct step *b) {
    return steps_overlap(a, b) && race_rules_conflict(race_side_of(a), race_side_of(b)) &&
           !is_excused(a, b) && !is_excused(b, a);
}

static struct event pending_event_of(struct actor *actor) {
    actor->step.context = stack_context(actor);
    return record_event_of(actor, &actor->step);
}

static void report(struct actor *waiting, struct actor *arriving) {
    struct event first = pending_event_of(waiting), second = pending_event_of(arriving);
    heap_describe(MAX(first.address, second.address));
    run_emit((struct event){.kind = EVENT_RACE_WITNESS,
                            .value = (uint64_t)waiting->lock_count << 32 | arriving->lock_count});
    run_emit(first);
    run_emit(second);
    uint64_t a = waiting->step.site->pc, b = arriving->step.site->pc;
    if (channel->plan.race_sites[0] == MIN(a, b) && channel->plan.race_sites[1] == MAX(a, b))
        ending_stop_for_debugger(arriving);
}

void race_witness_check(struct actor *actor) {
    const struct step *step = &actor->step;
    EACH_WAITER(other) {
        if (other->wait.is_before_step && other != actor && is_race(&other->step, step) &&
            !heap_is_freed(actor->cpu, step->address) &&
            race_rules_is_new(other->step.site->pc, step->site->pc))
            report(other, actor);
    }
}
