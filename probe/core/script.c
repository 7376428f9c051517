#include "core/script.h"

#include "core/away.h"
#include "core/clock.h"
#include "core/descriptors.h"
#include "core/idle.h"
#include "core/scheduler.h"
#include "core/spin.h"
#include "core/timers.h"

enum { POSITION_SHIFT = 32, ACCESSES_OF_SLACK = 256 };

#define ACCESSES_MASK ((1ULL << POSITION_SHIFT) - 1)

static uint64_t played, to_play, saved;

void script_start(void) { to_play = channel->plan.switch_count; }

// A thread's position is its count of operations, above its plain accesses since the last of them.
// So a process id with one more digit to format does not shift all later switches.
static uint64_t position_at(const struct thread *thread, enum switch_cause cause) {
    uint64_t steps = cause == SWITCH_AWAY ? thread->steps_at_switch : thread->steps;
    uint64_t accesses = steps - MIN(steps, thread->steps_at_operation);
    return thread->operations << POSITION_SHIFT | MIN(accesses, ACCESSES_MASK);
}

void script_save(const struct thread *last, const struct thread *next, enum switch_cause cause) {
    if (saved == MAX_SWITCHES) return;
    saved++;
    if (!spin_is_spinning(last) || !spin_is_spinning(next)) channel->tally.useful_switches = saved;
    channel_emit((struct event){.kind = EVENT_SWITCH,
                                .thread = last->index,
                                .address = position_at(last, cause),
                                .value = clock_now(),
                                .context = next->index,
                                .size = cause});
}

bool script_is_playing(void) { return played < to_play; }

uint64_t script_step_limit(const struct thread *thread) {
    const struct saved_switch *due = &channel->switches[played];
    uint64_t operations = due->position >> POSITION_SHIFT;
    if (operations != thread->operations) return operations > thread->operations ? NEVER : 0;
    return thread->steps_at_operation + (due->position & ACCESSES_MASK) +
           (due->cause != SWITCH_PREEMPTED);
}

bool script_switches_now(const struct thread *thread) {
    return script_is_playing() && thread->steps >= script_step_limit(thread);
}

static struct thread *depart(void) {
    channel->tally.diverged_at = played + 1;
    to_play = 0;
    return NULL;
}

static struct thread *thread_numbered(uint32_t index) {
    EACH_LIVE(thread) if (thread->index == index) return thread;
    return NULL;
}

// Null if only another thread could make this one able to run.
static struct thread *once_able(uint32_t index) {
    for (;;) {
        if (clock_now() >= timers_deadline) timers_fire();
        away_settle();
        descriptors_wake_ready();
        struct thread *thread = thread_numbered(index);
        if (thread && thread->state == THREAD_READY) return thread;
        if (thread && thread->state == THREAD_BLOCKED && wait_is_over(thread)) return thread;
        if (!idle_depends_on_outside()) return NULL;
        idle_sleep(MILLISECOND);
    }
}

struct thread *script_next(struct thread *last, enum switch_cause cause) {
    const struct saved_switch *due = &channel->switches[played];

    // The outside world may be slower or quicker than it was: a thread can wait where it did not,
    // or not wait where it did. Neither changes the order of the steps.
    bool is_early = position_at(last, cause) + (due->cause == SWITCH_AWAY ? ACCESSES_OF_SLACK : 0) <
                    due->position;
    bool waits_anew = cause != SWITCH_PREEMPTED && (is_early || due->cause == SWITCH_PREEMPTED);
    if (waits_anew) return once_able(last->index) ? last : depart();
    clock_advance(due->clock - MIN(due->clock, clock_now()));
    struct thread *next = once_able(due->next);
    if (!next) return depart();
    played++;
    return next;
}
