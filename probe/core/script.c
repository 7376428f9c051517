#include "core/script.h"

#include "core/away.h"
#include "core/clock.h"
#include "core/deadlock.h"
#include "core/descriptors.h"
#include "core/floor.h"
#include "core/idle.h"
#include "core/scheduler.h"
#include "core/serving.h"
#include "core/spin.h"
#include "core/timers.h"

enum { POSITION_SHIFT = 32, ACCESSES_OF_SLACK = 256 };

// Added to the cause of the switch at which the client started.
enum { STARTS_CLIENT = 4 };

// In place of a cause: the thread keeps the turn, and its wait ends in this way.
enum { WAKES_SPURIOUSLY = 8, IS_WOKEN_FIRST = 16 };

// How much later than in the saved run, beyond twice its wait, a client at rest may wake.
#define CLIENT_SLACK SECOND

#define ACCESSES_MASK ((1ULL << POSITION_SHIFT) - 1)

// A thread's position is its count of operations, above its plain accesses since the last of them.
// So a process id with one more digit to format does not shift all later switches.
static uint64_t position_at(const struct thread *thread, enum switch_cause cause) {
    uint64_t steps = cause == SWITCH_AWAY ? thread->steps_at_switch : thread->steps;
    uint64_t accesses = steps - MIN(steps, thread->steps_at_operation);
    return thread->operations << POSITION_SHIFT | MIN(accesses, ACCESSES_MASK);
}

void script_leave(const struct thread *last, enum switch_cause cause) {
    processes->run.leaving =
        (struct leaving){position_at(last, cause), clock_now(), last->index, cause, true};
}

// Only the thread's own process could count its accesses, so the switch comes after any number.
void script_leave_unseen(void) {
    if (processes->run.leaving.is_open) return;
    processes->run.leaving =
        (struct leaving){processes->run.operations << POSITION_SHIFT | ACCESSES_MASK, clock_now(),
                         0, SWITCH_AWAY, true};
}

void script_save(const struct thread *last, const struct thread *next) {
    const struct leaving *left = &processes->run.leaving;
    processes->run.leaving.is_open = false;
    bool is_switch = next->index != left->thread || left->cause != SWITCH_PREEMPTED ||
                     clock_now() != left->clock;
    channel->tally.other_work += is_switch ? WORK_OF_A_SWITCH : 0;
    if (!is_switch || processes->run.saved == MAX_SWITCHES) return;
    processes->run.saved++;
    if (!spin_is_spinning(last) || !spin_is_spinning(next))
        channel->tally.useful_switches = processes->run.saved;
    channel_emit((struct event){.kind = EVENT_SWITCH,
                                .thread = left->thread,
                                .address = left->position,
                                .value = clock_now(),
                                .context = next->index,
                                .size = left->cause + (serving_take_start() ? STARTS_CLIENT : 0)});
}

void script_save_waking(const struct thread *thread, enum sync_role role) {
    if (processes->run.saved == MAX_SWITCHES) return;
    channel->tally.useful_switches = ++processes->run.saved;
    channel_emit(
        (struct event){.kind = EVENT_SWITCH,
                       .thread = thread->index,
                       .address = position_at(thread, SWITCH_WAITED),
                       .value = clock_now(),
                       .context = thread->index,
                       .size = role == SYNC_WAITS_IN_VAIN ? WAKES_SPURIOUSLY : IS_WOKEN_FIRST});
}

static bool is_waking(const struct saved_switch *due) { return due->cause >= WAKES_SPURIOUSLY; }

enum sync_role script_waking(const struct thread *thread) {
    const struct saved_switch *due = &channel->switches[processes->run.played];
    if (!is_waking(due) || due->next != thread->index ||
        due->position != position_at(thread, SWITCH_WAITED))
        return SYNC_WAITS_IN_LINE;
    processes->run.played++;
    return due->cause == WAKES_SPURIOUSLY ? SYNC_WAITS_IN_VAIN : SYNC_WAITS_AHEAD;
}

static enum switch_cause cause_of(const struct saved_switch *due) {
    return due->cause & ~STARTS_CLIENT;
}

bool script_is_playing(void) {
    return processes->run.played < channel->plan.switch_count && !channel->tally.diverged_at;
}

bool script_is_at_end(void) {
    return channel->switches[processes->run.played].position == INT64_MAX;
}

uint64_t script_step_limit(const struct thread *thread) {
    const struct saved_switch *due = &channel->switches[processes->run.played];
    uint64_t operations = due->position >> POSITION_SHIFT;
    if (operations != thread->operations) return operations > thread->operations ? NEVER : 0;
    return thread->steps_at_operation + (due->position & ACCESSES_MASK) +
           (cause_of(due) != SWITCH_PREEMPTED);
}

bool script_switches_now(const struct thread *thread) {
    return script_is_playing() && thread->steps >= script_step_limit(thread);
}

void script_depart(void) { channel->tally.diverged_at = processes->run.played + 1; }

static struct thread *depart(void) {
    script_depart();
    return NULL;
}

uint32_t script_due_thread(void) { return channel->switches[processes->run.played].next; }

void script_catch_up_clock(void) {
    channel->tally.clock = MAX(clock_now(), channel->switches[processes->run.played].clock);
}

bool script_expects_sleep(void) {
    const struct saved_switch *due = &channel->switches[processes->run.played];
    return due->cause == SWITCH_AWAY &&
           due->position >> POSITION_SHIFT <= processes->run.operations;
}

bool script_expects_interrupt(void) {
    const struct saved_switch *due = &channel->switches[processes->run.played];
    return cause_of(due) == SWITCH_INTERRUPTED &&
           due->position >> POSITION_SHIFT <= processes->run.operations;
}

bool script_interrupts_now(const struct thread *thread) {
    return script_expects_interrupt() && position_at(thread, SWITCH_INTERRUPTED) >=
                                             channel->switches[processes->run.played].position;
}

static struct thread *thread_numbered(uint32_t index) {
    EACH_LIVE(thread) if (thread->index == index) return thread;
    return NULL;
}

static bool awaits_client(const struct thread *thread, uint64_t *waited) {
    uint64_t began = processes->run.played ? channel->switches[processes->run.played - 1].clock : 0;
    uint64_t ended = channel->switches[processes->run.played].clock;
    bool needs_other_thread = away_count == 0 && (!thread || thread->wait.object);
    // The switch that ends a script has no time.
    bool may_come = !needs_other_thread && ended > 0;
    if (*waited > (may_come ? CLIENT_SLACK + 2 * (ended - MIN(ended, began)) : 0)) return false;
    serving_start_client();
    // A sleep that took far longer was stopped by a debugger.
    uint64_t slept = idle_sleep(*waited ? MILLISECOND : 0);
    *waited += MIN(slept, 10 * MILLISECOND) + 1;
    return true;
}

// Returns false if it is no use to wait any longer.
static bool awaits_outside(const struct thread *thread, uint64_t *waited) {
    if (script_is_at_end() && deadlock_exists()) return false;
    if (client && LOAD(client->run.endpoints)) return awaits_client(thread, waited);
    if (processes_are_several()) {
        if (idle_is_locked_for_good()) return false;
        bool may_wake = floor_await_rest() || idle_waits_for_outside();
        // What the others did meanwhile is worth one more look.
        if ((*waited)++ == 0) return true;
        if (!may_wake) return false;
    } else if (!idle_depends_on_outside()) {
        return false;
    }
    idle_sleep(MILLISECOND);
    return true;
}

// Null if only another thread could make this one able to run.
static struct thread *once_able(uint32_t index) {
    for (uint64_t waited = 0;;) {
        if (clock_now() >= timers_deadline) timers_fire();
        away_settle();
        descriptors_wake_ready();
        struct thread *thread = thread_numbered(index);
        if (thread && thread->state == THREAD_READY) return thread;
        if (thread && thread->state == THREAD_BLOCKED && wait_is_over(thread)) return thread;
        if (!awaits_outside(thread, &waited)) return NULL;
    }
}

struct thread *script_play_due(void) {
    while (script_is_playing()) {
        script_catch_up_clock();
        if (processes_are_several()) away_settle();
        if (processes_are_several() && !thread_numbered(script_due_thread())) {
            floor_pass_to_due_thread();
            continue;
        }
        struct thread *next = once_able(script_due_thread());
        if (!next) return depart();
        processes->run.played++;
        return next;
    }
    return NULL;
}

struct thread *script_next(struct thread *last, enum switch_cause cause) {
    const struct saved_switch *due = &channel->switches[processes->run.played];

    if (is_waking(due))
        return cause != SWITCH_PREEMPTED && once_able(last->index) ? last : depart();
    // The outside world may be slower or quicker than it was: a thread can wait where it did not,
    // or not wait where it did. Neither changes the order of the steps.
    bool is_early =
        position_at(last, cause) + (cause_of(due) == SWITCH_AWAY ? ACCESSES_OF_SLACK : 0) <
        due->position;
    bool waits_anew = cause != SWITCH_PREEMPTED && (is_early || cause_of(due) == SWITCH_PREEMPTED);
    if (waits_anew) return once_able(last->index) ? last : depart();
    if (client && (due->cause & STARTS_CLIENT)) serving_start_client();
    return script_play_due();
}
