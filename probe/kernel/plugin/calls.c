#include "kernel/plugin/calls.h"

#include <string.h>

#include "kernel/plugin/holds.h"
#include "kernel/plugin/stacks.h"

enum { REPORTED_SIZE = 1 << 22, MOST_PAIRS_A_RUN = 20000, MOST_HOLDS_A_RUN = 24 };

// Hold times are meant for native code, and the guest's is so much slower.
enum { SLOWDOWN = 20 };
#define LONGEST_CALL_HOLD (30 * MILLISECOND)

// Of one call, or of a pair of them. Both kinds are in one table.
struct breakpoint {
    uint64_t name;
    uint32_t wanted; // pairs that have yet to meet
    bool has_held;
};
static struct breakpoint *breakpoints;
static size_t capacity;

// A collision only causes a repeat.
static uint32_t *reported;
static uint32_t pairs_told, hold_count;
static uint64_t random_state;

void calls_prepare(void) {
    reported = reserve(REPORTED_SIZE * sizeof *reported);
    breakpoints = reserve(4UL * MAX_CALL_PAIRS * sizeof *breakpoints);
}

static uint64_t name_of_pair(uint64_t a, uint64_t b) {
    return scramble(MIN(a, b) + scramble(MAX(a, b)));
}

static struct breakpoint *breakpoint_for(uint64_t name) {
    for (size_t index = name;; index++) {
        struct breakpoint *slot = &breakpoints[index & (capacity - 1)];
        if (slot->name == name || !slot->name) return slot;
    }
}

static void want(uint64_t name) {
    struct breakpoint *slot = breakpoint_for(name);
    slot->name = name;
    slot->wanted++;
}

void calls_begin_run(void) {
    const struct call_plan *plan = &channel->call_plan;
    for (capacity = 16; capacity < 4 * plan->pair_count;) capacity *= 2;
    memset(breakpoints, 0, capacity * sizeof *breakpoints);
    for (const struct call_pair *pair = plan->pairs; pair < plan->pairs + plan->pair_count;
         pair++) {
        want(name_of_pair(pair->first, pair->second));
        want(pair->first);
        if (pair->second != pair->first) want(pair->second);
    }
    pairs_told = hold_count = 0;
    random_state = channel->plan.seed;
}

// Returns whether it was news.
static bool emit_once(enum event_kind kind, uint64_t first, uint64_t second) {
    uint64_t hash = name_of_pair(first, second) + kind;
    uint32_t *slot = &reported[hash % REPORTED_SIZE], tag = hash >> 32 | 1;
    if (*slot == tag) return false;
    *slot = tag;
    LOCKED;
    emit((struct event){.kind = kind, .address = first, .value = second});
    return true;
}

// An actor inside a call is inside its callers too, so a known pair has known ones below it.
static void report_pairs(const struct actor *actor, const struct actor *other) {
    for (uint32_t own = actor->depth; own > 0; own--) {
        uint32_t top = LOAD(other->depth), depth = top;
        for (; depth > 0; depth--) {
            uint64_t call = LOAD(other->frames[depth].call);
            if (call && !emit_once(EVENT_CONCURRENT, actor->frames[own].call, call)) break;
            pairs_told++;
        }
        if (depth == top) return;
    }
}

static void report(struct actor *actor) {
    const struct frame *frame = top_frame(actor);
    if (emit_once(EVENT_CALL, frame->call, frame->callee->name) && actor->depth > 1)
        emit_once(EVENT_ADJACENT, frame[-1].call, frame->call);
    if (actor->last_call) emit_once(EVENT_ADJACENT, actor->last_call, frame->call);
    actor->last_call = frame->call;
    EACH_CPU(cpu) {
        const struct actor *other = LOAD(cpu->actor);
        if (cpu != actor->cpu && other && other->key == *cpu->current_task && !cpu->is_idle &&
            pairs_told < MOST_PAIRS_A_RUN)
            report_pairs(actor, other);
    }
}

static bool is_no_longer_wanted(const struct actor *actor,
                                __attribute__((unused)) const void *unused) {
    return !breakpoint_for(actor->held_in_call)->wanted;
}

static void meet_held_actors(struct breakpoint *own) {
    EACH_CPU(cpu) {
        const struct actor *other = cpu->actor;
        if (!other || !other->held_in_call) continue;
        struct breakpoint *theirs = breakpoint_for(other->held_in_call);
        struct breakpoint *pair = breakpoint_for(name_of_pair(own->name, theirs->name));
        if (!pair->wanted) continue;
        pair->wanted = 0;
        own->wanted--;
        if (theirs != own) theirs->wanted--;
        holds_reconsider();
    }
}

static uint64_t hold_time(void) {
    return MIN(channel->call_plan.hold_time * SLOWDOWN, LONGEST_CALL_HOLD);
}

static void stop_at_breakpoint(struct actor *actor, uint64_t name) {
    struct breakpoint *own = breakpoint_for(name);
    if (!own->wanted) return;
    LOCKED;
    meet_held_actors(own);
    if (!own->wanted || own->has_held || hold_count == MOST_HOLDS_A_RUN) return;
    own->has_held = true;
    hold_count++;
    actor->held_in_call = name;
    hold(actor,
         (struct hold){.is_met = is_no_longer_wanted, .limit = hold_time(), .is_delay = true});
    actor->held_in_call = 0;
}

// The longer a run, the rarer its delays, so that they are spread over all of it.
static void delay_at_random(struct actor *actor) {
    LOCKED;
    uint64_t gap = 1 + channel->call_plan.delay_gap + actor->cpu->calls / 2;
    if (hold_count == MOST_HOLDS_A_RUN || next_random(&random_state) % gap) return;
    hold_count++;
    hold(actor,
         (struct hold){.limit = next_random(&random_state) % (hold_time() + 1), .is_delay = true});
}

void calls_enter(struct actor *actor) {
    enum call_control control = channel->plan.call_control;
    bool is_reporting = channel->plan.extras & EXTRA_CALLS;
    if (!is_reporting && !control) return;
    struct frame *frame = top_frame(actor);
    uint64_t site = frame[-1].at ? frame[-1].at->name : frame->return_address;
    STORE(frame->call, scramble(scramble(frame[-1].call + site) + frame->callee->name));
    actor->cpu->calls++;
    if (is_reporting) report(actor);
    if (control == CALLS_DELAYED)
        delay_at_random(actor);
    else if (control)
        stop_at_breakpoint(actor, control == CALLS_HELD ? frame->call : frame->callee->name);
}
