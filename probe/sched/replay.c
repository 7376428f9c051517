#include "sched/replay.h"

#include "base/choice.h"
#include "ipc/clock.h"
#include "ipc/run_token.h"
#include "sched/deadlock.h"
#include "sched/descriptors.h"
#include "sched/kernel_blocked.h"
#include "sched/outside.h"
#include "sched/server_mode.h"
#include "sched/shared_waits.h"
#include "sched/spin.h"
#include "sched/timers.h"

enum { POSITION_SHIFT = 32, ACCESSES_OF_SLACK = 256 };

// How much later than in the saved run, beyond twice its wait, a sleeping client may wake.
#define CLIENT_SLACK SECOND

#define ACCESSES_MASK ((1ULL << POSITION_SHIFT) - 1)

static const struct saved_switch *next_saved(void) {
    return &channel->switches[processes->run.played];
}

// A thread's position is its count of operations, above its plain accesses since the last of them.
// So a process id with one more digit to format does not shift all later switches.
static uint64_t position_at(const struct thread *thread, enum switch_cause cause) {
    uint64_t steps = cause == SWITCH_IN_KERNEL ? thread->steps_at_switch : thread->steps;
    uint64_t accesses = steps - MIN(steps, thread->steps_at_operation);
    return thread->operations << POSITION_SHIFT | MIN(accesses, ACCESSES_MASK);
}

void replay_leave(const struct thread *last, enum switch_cause cause) {
    processes->run.leaving =
        (struct leaving){position_at(last, cause), clock_now(), last->index, cause, true};
}

// Only the thread's own process could count its accesses, so the switch comes after any number.
void replay_leave_unseen(void) {
    if (processes->run.leaving.is_open) return;
    processes->run.leaving =
        (struct leaving){processes->run.operations << POSITION_SHIFT | ACCESSES_MASK, clock_now(),
                         0, SWITCH_IN_KERNEL, true};
}

void replay_save(const struct thread *last, const struct thread *next) {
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
                                .size = left->cause +
                                        (server_mode_take_start() ? SWITCH_STARTS_CLIENT : 0)});
}

void replay_save_choice(const struct thread *thread, uint32_t choice) {
    if (processes->run.saved == MAX_SWITCHES) return;
    channel->tally.useful_switches = ++processes->run.saved;
    channel_emit((struct event){.kind = EVENT_SWITCH,
                                .thread = thread->index,
                                .address = position_at(thread, SWITCH_WAITED),
                                .value = clock_now(),
                                .context = thread->index,
                                .size = choice << SWITCH_CHOICE_SHIFT});
}

static uint32_t choice_of(const struct saved_switch *due) {
    return due->cause >> SWITCH_CHOICE_SHIFT;
}

uint32_t replay_choice(const struct thread *thread, enum choice_kind kind) {
    const struct saved_switch *due = next_saved();
    if (!choice_of(due) || choice_kind_of(choice_of(due)) != kind || due->next != thread->index ||
        due->position != position_at(thread, SWITCH_WAITED))
        return 0;
    processes->run.played++;
    return choice_of(due);
}

static enum switch_cause cause_of(const struct saved_switch *due) {
    return due->cause & ~SWITCH_STARTS_CLIENT;
}

bool replay_is_playing(void) {
    return processes->run.played < channel->plan.switch_count && !channel->tally.diverged_at;
}

bool replay_is_at_end(void) { return next_saved()->position == INT64_MAX; }

static uint64_t step_limit(const struct thread *thread, bool stops_at_choice) {
    const struct saved_switch *due = next_saved();
    uint64_t operations = due->position >> POSITION_SHIFT;
    if (operations != thread->operations) return operations > thread->operations ? NEVER : 0;
    return thread->steps_at_operation + (due->position & ACCESSES_MASK) +
           (cause_of(due) != SWITCH_PREEMPTED && !(stops_at_choice && choice_of(due)));
}

uint64_t replay_attention(const struct thread *thread) { return step_limit(thread, true); }

bool replay_switches_now(const struct thread *thread) {
    return replay_is_playing() && thread->steps >= step_limit(thread, false);
}

void replay_diverge(void) { channel->tally.diverged_at = processes->run.played + 1; }

static struct thread *diverge(void) {
    replay_diverge();
    return NULL;
}

uint32_t replay_due_thread(void) { return next_saved()->next; }

void replay_catch_up_clock(void) { channel->tally.clock = MAX(clock_now(), next_saved()->clock); }

bool replay_expects_sleep(void) {
    const struct saved_switch *due = next_saved();
    return due->cause == SWITCH_IN_KERNEL &&
           due->position >> POSITION_SHIFT <= processes->run.operations;
}

bool replay_expects_interrupt(void) {
    const struct saved_switch *due = next_saved();
    return cause_of(due) == SWITCH_INTERRUPTED &&
           due->position >> POSITION_SHIFT <= processes->run.operations;
}

bool replay_interrupts_now(const struct thread *thread) {
    return replay_expects_interrupt() &&
           position_at(thread, SWITCH_INTERRUPTED) >= next_saved()->position;
}

static struct thread *thread_numbered(uint32_t index) {
    EACH_LIVE(thread) if (thread->index == index) return thread;
    return NULL;
}

static bool awaits_client(const struct thread *thread, uint64_t *waited) {
    uint64_t began = processes->run.played ? channel->switches[processes->run.played - 1].clock : 0;
    uint64_t ended = next_saved()->clock;
    bool needs_other_thread = kernel_blocked_count == 0 && (!thread || thread->wait.object);
    // The switch that ends a replay has no time.
    bool may_come = !needs_other_thread && ended > 0;
    if (*waited > (may_come ? CLIENT_SLACK + 2 * (ended - MIN(ended, began)) : 0)) return false;
    server_mode_start_client();
    // A sleep that took far longer was stopped by a debugger.
    uint64_t slept = outside_sleep(*waited ? MILLISECOND : 0);
    *waited += MIN(slept, 10 * MILLISECOND) + 1;
    return true;
}

// Returns false if it is no use to wait any longer.
static bool awaits_outside(const struct thread *thread, uint64_t *waited) {
    if (replay_is_at_end() && deadlock_exists()) return false;
    if (client && LOAD(client->run.endpoints)) return awaits_client(thread, waited);
    if (processes_are_several()) {
        if (deadlock_is_total()) return false;
        bool may_wake = run_token_await_quiescence() || outside_is_awaited();
        // What the others did meanwhile is worth one more look.
        if ((*waited)++ == 0) return true;
        if (!may_wake) return false;
    } else if (!outside_may_wake(true)) {
        return false;
    }
    outside_sleep(MILLISECOND);
    return true;
}

// Null if only another thread could make this one runnable.
static struct thread *once_runnable(uint32_t index) {
    for (uint64_t waited = 0;;) {
        if (clock_now() >= timers_deadline) timers_fire();
        kernel_blocked_settle();
        descriptors_wake_ready();
        shared_waits_look();
        struct thread *thread = thread_numbered(index);
        if (thread && thread->state == THREAD_READY) return thread;
        if (thread && thread->state == THREAD_BLOCKED && wait_is_over(thread)) return thread;
        if (!awaits_outside(thread, &waited)) return NULL;
    }
}

struct thread *replay_play_due(void) {
    while (replay_is_playing()) {
        replay_catch_up_clock();
        if (processes_are_several()) kernel_blocked_settle();
        if (processes_are_several() && !thread_numbered(replay_due_thread())) {
            run_token_pass_to_due_thread();
            continue;
        }
        struct thread *next = once_runnable(replay_due_thread());
        if (!next) return diverge();
        processes->run.played++;
        return next;
    }
    return NULL;
}

struct thread *replay_next(struct thread *last, enum switch_cause cause) {
    const struct saved_switch *due = next_saved();

    if (choice_of(due))
        return cause != SWITCH_PREEMPTED && once_runnable(last->index) ? last : diverge();
    // The outside world may be slower or quicker than it was: a thread can wait where it did not,
    // or not wait where it did. Neither changes the order of the steps.
    bool is_early =
        position_at(last, cause) + (cause_of(due) == SWITCH_IN_KERNEL ? ACCESSES_OF_SLACK : 0) <
        due->position;
    bool waits_anew = cause != SWITCH_PREEMPTED && (is_early || cause_of(due) == SWITCH_PREEMPTED);
    if (waits_anew) return once_runnable(last->index) ? last : diverge();
    if (client && (due->cause & SWITCH_STARTS_CLIENT)) server_mode_start_client();
    return replay_play_due();
}
