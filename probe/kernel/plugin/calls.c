#include "kernel/plugin/calls.h"

#include "base/call_rules.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/waiters.h"

// Unlike in the probe, a hold costs real time. So they are few, and a breakpoint gets only one.
enum { MOST_HOLDS_A_RUN = 24 };
enum { MOST_PAIRS_A_RUN = 20000 };

// Hold times are meant for native code, and the guest's is this many times slower.
enum { SLOWDOWN = 20 };
#define LONGEST_CALL_HOLD (30 * MILLISECOND)

static struct breakpoint breakpoints[MAX_BREAKPOINTS];
static uint32_t reported[CALL_REPORT_SLOTS];
static uint32_t pairs_reported, hold_count;
static uint64_t random_state;

void calls_begin_run(void) {
    call_rules_load(breakpoints, &channel->call_plan);
    pairs_reported = hold_count = 0;
    random_state = channel->plan.seed;
}

// Returns whether it was new.
static bool emit_once(enum event_kind kind, uint64_t first, uint64_t second) {
    struct call_report what = call_rules_report(reported, kind, first, second);
    if (!call_rules_is_new(what)) return false;
    *what.slot = what.tag;
    LOCKED;
    run_emit(what.event);
    return true;
}

// An actor inside a call is inside its callers too, so the walk can stop at a pair that is known.
static void report_pairs(const struct actor *actor, const struct actor *other) {
    for (uint32_t own = actor->depth; own > 0; own--) {
        uint32_t top = LOAD(other->depth), depth = top;
        for (; depth > 0; depth--) {
            uint64_t call = LOAD(other->frames[depth].call);
            if (call && !emit_once(EVENT_CONCURRENT, actor->frames[own].call, call)) break;
            pairs_reported++;
        }
        if (depth == top) return;
    }
}

static void report(struct actor *actor) {
    const struct frame *frame = stack_top(actor);
    if (emit_once(EVENT_CALL, frame->call, frame->callee->name) && actor->depth > 1)
        emit_once(EVENT_ADJACENT, frame[-1].call, frame->call);
    if (actor->last_call) emit_once(EVENT_ADJACENT, actor->last_call, frame->call);
    actor->last_call = frame->call;
    EACH_CPU(cpu) {
        const struct actor *other = LOAD(cpu->actor);
        if (cpu != actor->cpu && other && other->key == *cpu->current_task && !cpu->is_idle &&
            pairs_reported < MOST_PAIRS_A_RUN)
            report_pairs(actor, other);
    }
}

static bool is_no_longer_wanted(const struct actor *actor, UNUSED const struct wait *wait) {
    return !call_rules_breakpoint(actor->held_in_call)->wanted;
}

static void cover_pairs(struct breakpoint *own) {
    EACH_CPU(cpu) {
        const struct actor *other = cpu->actor;
        if (other && other->held_in_call &&
            call_rules_cover(own, call_rules_breakpoint(other->held_in_call)))
            waiters_wake();
    }
}

static uint64_t hold_time(void) {
    return MIN(channel->call_plan.hold_time * SLOWDOWN, LONGEST_CALL_HOLD);
}

static void stop_at_breakpoint(struct actor *actor, uint64_t name) {
    struct breakpoint *own = call_rules_breakpoint(name);
    if (!own->wanted) return;
    LOCKED;
    cover_pairs(own);
    if (!own->wanted || own->holds || hold_count == MOST_HOLDS_A_RUN) return;
    own->holds++;
    hold_count++;
    actor->held_in_call = name;
    holds_wait(actor, (struct wait){.kind = WAIT_DELAY, .is_met = is_no_longer_wanted},
               hold_time());
    actor->held_in_call = 0;
}

// The longer a run, the rarer its delays, so that they are spread over all of it.
static void delay_at_random(struct actor *actor) {
    LOCKED;
    uint64_t gap = 1 + channel->call_plan.delay_gap + actor->cpu->calls / 2;
    if (hold_count == MOST_HOLDS_A_RUN || next_random(&random_state) % gap) return;
    hold_count++;
    holds_wait(actor, (struct wait){.kind = WAIT_DELAY},
               next_random(&random_state) % (hold_time() + 1));
}

void calls_enter(struct actor *actor) {
    enum call_control control = channel->plan.call_control;
    bool is_reporting = channel->plan.extras & EXTRA_CALLS;
    if (!is_reporting && !control) return;
    struct frame *frame = stack_top(actor);
    uint64_t site = frame[-1].at ? frame[-1].at->name : frame->return_address;
    STORE(frame->call, call_rules_name(frame[-1].call, site, frame->callee->name));
    actor->cpu->calls++;
    if (is_reporting) report(actor);
    if (control == CALLS_DELAYED)
        delay_at_random(actor);
    else if (control)
        stop_at_breakpoint(actor, control == CALLS_HELD ? frame->call : frame->callee->name);
}
