#include "sched/call_breakpoints.h"

#include "base/call_rules.h"
#include "sched/hold_budget.h"

// A hold costs no real time here, so one that was in vain is tried again at later arrivals.
enum { MOST_HOLDS_A_BREAKPOINT = 4 };

uint64_t call_breakpoints_next_delay;

static const struct call_plan *plan;
static struct breakpoint *table;
static uint64_t random_state;
// Holds are timed by the program's clock plus this, so that ending one early moves no clock.
static uint64_t skipped;

void call_breakpoints_prepare(void) { table = reserve(0, MAX_BREAKPOINTS * sizeof *table); }

static void plan_delay(void) {
    call_breakpoints_next_delay =
        channel->tally.calls + 1 + next_random(&random_state) % (2 * plan->delay_gap + 1);
}

void call_breakpoints_start(void) {
    if (!channel->plan.call_control) return;
    plan = &channel->call_plan;
    random_state = scramble(channel->plan.seed ^ plan->hold_time);
    if (channel->plan.call_control == CALLS_DELAYED) return plan_delay();
    call_rules_load(table, plan);
}

static uint64_t hold_clock(void) { return clock_now() + skipped; }

bool call_breakpoints_hold(const struct thread *thread) {
    return thread->held_until > hold_clock();
}

// Pairs the call with those of the held threads. Returns whether one is at the same breakpoint.
static bool cover_pairs(const struct thread *running, struct breakpoint *own) {
    bool is_taken = false;
    EACH_LIVE(thread) {
        if (thread == running || !call_breakpoints_hold(thread)) continue;
        struct breakpoint *other = call_rules_breakpoint(thread->held_at);
        is_taken |= other == own;
        if (call_rules_cover(own, other) && !other->wanted) thread->held_until = 0;
    }
    return is_taken;
}

void call_breakpoints_check(struct thread *thread, const struct call *call) {
    bool can_hold = thread->state == THREAD_READY && !thread->is_pending && !thread->held_until;
    if (channel->plan.call_control == CALLS_DELAYED) {
        if (channel->tally.calls < call_breakpoints_next_delay) return;
        plan_delay();
        if (can_hold)
            thread->held_until = hold_clock() + next_random(&random_state) % (plan->hold_time + 1);
        return;
    }
    bool is_by_function = channel->plan.call_control == CALLS_HELD_BY_FUNCTION;
    struct breakpoint *own = call_rules_breakpoint(is_by_function ? call->function : call->name);
    if (!own->wanted || cover_pairs(thread, own) || !own->wanted) return;
    if (!can_hold || own->holds == MOST_HOLDS_A_BREAKPOINT || !call_tree_is_open(thread, call))
        return;
    own->holds++;
    thread->held_at = own->name;
    thread->held_until = hold_clock() + plan->hold_time;
}

uint64_t call_breakpoints_time_left(void) {
    uint64_t left = NEVER;
    if (!plan) return left;
    EACH_LIVE(thread)
    if (call_breakpoints_hold(thread)) left = MIN(left, thread->held_until - hold_clock());
    return left;
}

// The delay that is due first ends first. Among holds the newest ends, so that the older ones are
// concurrent with all that its thread goes on to call.
void call_breakpoints_release_one(void) {
    if (channel->plan.call_control == CALLS_DELAYED) {
        skipped += call_breakpoints_time_left();
        return;
    }
    struct thread *newest = NULL;
    EACH_LIVE(thread) {
        if (call_breakpoints_hold(thread) && (!newest || thread->held_until > newest->held_until))
            newest = thread;
    }
    if (newest) newest->held_until = 0;
}

void call_breakpoints_charge_work(void) {
    static struct hold_budget budget;
    if (!plan || !hold_budget_runs_out(&budget, call_breakpoints_time_left() != NEVER)) return;
    // The others may be polling for each held thread in turn, so later holds get less.
    budget.spent = channel->plan.hold_work - channel->plan.hold_work / 16;
    call_breakpoints_release_one();
}
