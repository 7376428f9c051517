#include "sched/call_breakpoints.h"

#include "ipc/channel.h"
#include "ipc/clock.h"

// A hold costs no real time here, so one that was in vain is tried again at later arrivals.
enum { MOST_HOLDS_A_BREAKPOINT = 4 };

// Of one call, or of a pair of them. Both kinds are in one table.
struct breakpoint {
    uint64_t name;
    uint32_t wanted; // pairs that have yet to meet
    uint32_t holds;
};

uint64_t breakpoints_next_delay;

static const struct call_plan *plan;
static struct breakpoint *table;
static size_t capacity;
static uint64_t random_state;
// Holds are timed by the program's clock plus this, so that ending one early moves no clock.
static uint64_t skipped;

void breakpoints_prepare(void) { table = reserve(0, 8UL * MAX_CALL_PAIRS * sizeof *table); }

static struct breakpoint *slot_for(uint64_t name) {
    for (size_t index = name;; index++) {
        struct breakpoint *slot = &table[index & (capacity - 1)];
        if (slot->name == name || !slot->name) return slot;
    }
}

static uint64_t name_of_pair(uint64_t a, uint64_t b) {
    return scramble(MIN(a, b) + scramble(MAX(a, b)));
}

static void want(uint64_t name) {
    struct breakpoint *slot = slot_for(name);
    slot->name = name;
    slot->wanted++;
}

static void plan_delay(void) {
    breakpoints_next_delay =
        channel->tally.calls + 1 + next_random(&random_state) % (2 * plan->delay_gap + 1);
}

void breakpoints_start(void) {
    if (!channel->plan.call_control) return;
    plan = &channel->call_plan;
    random_state = scramble(channel->plan.seed ^ plan->hold_time);
    if (channel->plan.call_control == CALLS_DELAYED) return plan_delay();
    size_t count = MIN(plan->pair_count, MAX_CALL_PAIRS);
    for (capacity = 16; capacity < 4 * count;) capacity *= 2;
    for (size_t i = 0; i < count; i++) {
        const struct call_pair *pair = &plan->pairs[i];
        want(name_of_pair(pair->first, pair->second));
        want(pair->first);
        if (pair->second != pair->first) want(pair->second);
    }
}

static uint64_t hold_clock(void) { return clock_now() + skipped; }

bool breakpoints_hold(const struct thread *thread) { return thread->held_until > hold_clock(); }

// Returns whether another thread is held at the same breakpoint.
static bool meet_held_threads(const struct thread *running, struct breakpoint *own) {
    bool is_taken = false;
    EACH_LIVE(thread) {
        if (thread == running || !breakpoints_hold(thread)) continue;
        struct breakpoint *other = slot_for(thread->held_at);
        struct breakpoint *pair = slot_for(name_of_pair(own->name, other->name));
        is_taken |= other == own;
        if (!pair->wanted) continue;
        pair->wanted = 0;
        own->wanted--;
        if (other != own) other->wanted--;
        if (!other->wanted) thread->held_until = 0;
    }
    return is_taken;
}

void breakpoints_see(struct thread *thread, const struct call *call) {
    bool can_hold = thread->state == THREAD_READY && !thread->is_pending && !thread->held_until;
    if (channel->plan.call_control == CALLS_DELAYED) {
        if (channel->tally.calls < breakpoints_next_delay) return;
        plan_delay();
        if (can_hold)
            thread->held_until = hold_clock() + next_random(&random_state) % (plan->hold_time + 1);
        return;
    }
    bool is_by_function = channel->plan.call_control == CALLS_HELD_BY_FUNCTION;
    struct breakpoint *own = slot_for(is_by_function ? call->function : call->name);
    if (!own->wanted || meet_held_threads(thread, own) || !own->wanted) return;
    if (!can_hold || own->holds == MOST_HOLDS_A_BREAKPOINT || !call_is_open(thread, call)) return;
    own->holds++;
    thread->held_at = own->name;
    thread->held_until = hold_clock() + plan->hold_time;
}

uint64_t breakpoints_time_left(void) {
    uint64_t left = NEVER;
    if (!plan) return left;
    EACH_LIVE(thread)
    if (breakpoints_hold(thread)) left = MIN(left, thread->held_until - hold_clock());
    return left;
}

// Delays end in their order. Of holds the newest ends, so that the older ones meet all that its
// thread goes on to call.
void breakpoints_release_one(void) {
    if (channel->plan.call_control == CALLS_DELAYED) {
        skipped += breakpoints_time_left();
        return;
    }
    struct thread *newest = NULL;
    EACH_LIVE(thread) {
        if (breakpoints_hold(thread) && (!newest || thread->held_until > newest->held_until))
            newest = thread;
    }
    if (newest) newest->held_until = 0;
}

void breakpoints_charge_work(void) {
    static uint64_t work_then, work_during_holds;
    static bool had_holds;
    if (!plan) return;
    work_during_holds += had_holds ? work_done() - work_then : 0;
    work_then = work_done();
    had_holds = breakpoints_time_left() != NEVER;
    if (!had_holds || work_during_holds <= channel->plan.hold_work) return;
    // The others may be polling for each held thread in turn, so later holds get less.
    work_during_holds = channel->plan.hold_work - channel->plan.hold_work / 16;
    breakpoints_release_one();
}
