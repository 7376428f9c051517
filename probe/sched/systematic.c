#include "sched/systematic.h"

#include "ipc/processes.h"
#include "sched/footprints.h"
#include "sched/laps.h"
#include "sched/timers.h"
#include "state/memory.h"
#include "state/modules.h"

bool is_systematic;

static struct searched {
    struct step last;    // the thread's latest step, once it has been announced
    struct step earlier; // of the same call; it has no size if there is none
    uint64_t steps, value_before;
    bool is_taken, is_repeating, is_told_blocked;
} searched[MOST_SYSTEMATIC_THREADS];

static uint32_t asleep, decided, hinted, last_taken;

static void emit(enum decision_kind kind, uint32_t taken, uint32_t open, uint64_t address) {
    channel_emit((struct event){.kind = EVENT_DECISION,
                                .size = kind,
                                .nth = taken,
                                .value = (uint64_t)open << 32 | asleep,
                                .address = address});
}

static void emit_step(enum decision_kind kind, const struct thread *thread, uint32_t open,
                      const struct footprint *footprint) {
    for (const struct touch *touch = footprint->touches; touch < footprint->touches + 2; touch++)
        if (touch->size)
            channel_emit((struct event){.kind = EVENT_FOOTPRINT,
                                        .address = touch->address,
                                        .size = touch->size,
                                        .nth = touch->flags});
    emit(kind, thread->index, open, site_of(thread->step.pc));
}

static void end(uint32_t open) {
    emit(DECISION_END, NO_THREAD, open, 0);
    is_systematic = false;
}

static void give_up(enum obstacle obstacle) {
    channel_note_obstacle(obstacle);
    end(0);
}

// A spurious wake-up is none: its thread never sleeps.
static bool has_had_effect(const struct thread *thread, const struct searched *own) {
    const struct step *step = &own->last;
    uint64_t value;
    switch (step->kind) {
    case STEP_READ:
    case STEP_ATOMIC_READ:
    case STEP_YIELD:
    case STEP_LOCK:
    case STEP_READ_LOCK:
    case STEP_UNLOCK:
        return false;
    case STEP_WRITE:
        return own->is_taken || step->address < thread->frames_low ||
               step->address >= thread->frames_high;
    case STEP_ATOMIC_WRITE:
        return !memory_load(thread, step, &value) || value != own->value_before;
    default:
        return !step->choice || step->kind != STEP_SYNC;
    }
}

// A call announces its buffers one by one, and touches them all after the last.
static bool continues_call(const struct thread *thread, const struct searched *own) {
    const struct step *step = &thread->step;
    return thread->steps == own->steps + 1 && own->last.kind <= STEP_WRITE && own->last.size &&
           (step->completes_copy || (step->pc == own->last.pc && !step->is_bare_hook &&
                                     !step->is_raw && step->kind != own->last.kind));
}

bool systematic_arrive(struct thread *thread, bool is_switch_point) {
    if (!has_had_rivals) return false;
    if (thread->index >= MOST_SYSTEMATIC_THREADS || processes_are_several() ||
        thread->handling.signal)
        return give_up(OBSTACLE_ANY), false;
    struct searched *own = &searched[thread->index];
    const struct step *step = &thread->step;
    if (has_had_effect(thread, own)) laps_note_effect(thread);
    if (own->last.kind == STEP_LOCK || own->last.kind == STEP_READ_LOCK) laps_note_lock(thread);
    bool is_decision = is_switch_point || (step->kind == STEP_ALLOCATE && live_count > 1);
    *own = (struct searched){.last = *step,
                             .earlier = continues_call(thread, own) ? own->last : (struct step){0},
                             .steps = thread->steps,
                             .is_repeating = is_decision && laps_is_repeating(thread)};
    channel->tally.unwatched_site = is_decision ? 0 : site_of(step->pc);
    static uint64_t arrivals;
    if (++arrivals > MOST_SYSTEMATIC_STEPS) return give_up(OBSTACLE_LENGTH), false;
    return is_decision;
}

// Such a wait is left to block, but gets no second spurious wake-up.
static bool is_wait_on_condition(const struct thread *thread) {
    return thread->step.kind == STEP_SYNC && thread->intention.released &&
           (uintptr_t)thread->intention.object == thread->step.address;
}

// Whether anything but the other threads' steps may act on it.
static bool is_beyond_search(const struct thread *thread) {
    bool is_blocked = thread->state == THREAD_BLOCKED;
    return thread->index >= MOST_SYSTEMATIC_THREADS || thread->state == THREAD_IN_KERNEL ||
           thread->cancel_pending || thread->has_deferred ||
           thread->locks_held > thread->known_lock_count ||
           (is_blocked && live_count > 1 &&
            (thread->wait.deadline != NEVER || thread->wait.outside || !thread->wait.object)) ||
           (is_blocked && thread->wait.woken && thread->step.kind != STEP_SYNC &&
            thread->step.kind != STEP_DESTROY);
}

// The next planned decision, if it is among those that are open; else the next hint, or the
// default.
static uint32_t decide(uint32_t open, uint32_t by_default, bool takes_hint) {
    const struct plan *plan = &channel->plan;
    uint32_t nth = decided++;
    if (nth < plan->decision_count) {
        uint32_t planned = channel->decisions[nth], taken = planned % (1 << ASLEEP_SHIFT);
        if (!(open >> taken & 1)) channel_note_obstacle(OBSTACLE_ANY);
        asleep |= planned >> ASLEEP_SHIFT;
        return open >> taken & 1 ? taken : by_default;
    }
    if (!takes_hint || hinted >= plan->hint_count) return by_default;
    uint32_t hint = channel->decisions[plan->decision_count + hinted++];
    return (open & ~asleep) >> hint & 1 ? hint : by_default;
}

static struct thread *take(struct thread *thread, uint32_t open, const struct footprint *all) {
    struct searched *own = &searched[thread->index];
    emit_step(DECISION_THREAD, thread, open, &all[thread->index]);
    for (uint32_t other = 0; other < MOST_SYSTEMATIC_THREADS; other++)
        if ((asleep >> other & 1) && footprints_conflict(&all[other], &all[thread->index]))
            asleep &= ~(1U << other);
    own->is_taken = true;
    if (thread->step.kind == STEP_ATOMIC_WRITE)
        memory_load(thread, &thread->step, &own->value_before);
    last_taken = thread->index;
    channel->tally.unwatched_site = 0;
    return thread;
}

struct thread *systematic_pick(bool (*is_runnable)(const struct thread *)) {
    bool is_beyond = timers_deadline != NEVER || decided >= MAX_DECISIONS / 2;
    EACH_LIVE(thread) is_beyond |= is_beyond_search(thread);
    if (is_beyond) return give_up(OBSTACLE_ANY), NULL;
    // It alone may sleep, since nothing can happen meanwhile.
    if (live_count == 1 && live[0]->state == THREAD_BLOCKED && !is_runnable(live[0]) &&
        live[0]->wait.deadline != NEVER)
        return NULL;
    EACH_LIVE(thread) {
        if (thread->is_pending || !is_runnable(thread)) continue;
        emit(DECISION_FORCED, thread->index, 0, 0);
        return thread;
    }
    struct footprint all[MOST_SYSTEMATIC_THREADS] = {0};
    struct thread *threads[MOST_SYSTEMATIC_THREADS];
    uint32_t open = 0;
    EACH_LIVE(thread) {
        struct searched *own = &searched[thread->index];
        if (!thread->is_pending || thread->step.kind == STEP_EXIT ||
            (own->is_repeating && !is_wait_on_condition(thread)))
            continue;
        threads[thread->index] = thread;
        all[thread->index] = footprint_of(thread, own->earlier.size ? &own->earlier : NULL);
        bool must_wait = all[thread->index].must_wait;
        if (must_wait && !own->is_told_blocked)
            emit_step(DECISION_BLOCKED, thread, 0, &all[thread->index]);
        own->is_told_blocked |= must_wait;
        open |= (uint32_t)!must_wait << thread->index;
    }
    uint32_t awake = open & ~asleep;
    uint32_t first =
        awake >> last_taken & 1 ? last_taken : (uint32_t)__builtin_ctz(awake | 1U << NO_THREAD);
    uint32_t taken = decide(open | 1U << NO_THREAD, first, true);
    if (taken == NO_THREAD) return end(open), NULL;
    return take(threads[taken], open, all);
}

uint32_t systematic_option(const struct thread *thread, enum choice_kind kind, uint32_t options) {
    if (!has_had_rivals) return 0;
    struct searched *own = &searched[thread->index];
    if (kind == CHOICE_WAKE_UP && own->is_repeating) options &= ~(1U << WAKE_SPURIOUSLY);
    if (!options) return 0;
    uint32_t taken = decide(options | 1, 0, false);
    emit(DECISION_OPTION, taken, options | 1, kind);
    own->last.choice = kind == CHOICE_WAKE_UP && taken == WAKE_SPURIOUSLY;
    return taken;
}
