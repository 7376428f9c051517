// One thread runs at a time. It may lose the turn at a switch point (an atomic, a call that the
// probe interposes, or an access at a watched site), when it waits, or when its slice ends.
//
// Who runs next is decided, in this order, by a saved schedule (script.c), by the plan's points
// (points.c) and breakpoints (breakpoints.c), by fairness (fairness.c), and by the plan's policy
// (policy.c). When nobody can run, idle.c moves the clock, ends a hold or reports a deadlock. While
// threads are busy, hurry.c may move the clock too.
//
// Invariants, on which replay rests:
// - A thread's step count depends on the program alone: every hook counts one, watched or not.
// - The clock moves only with steps, or at a switch that is saved with the new time.
// - A wait has timed out only if nobody woke it before the thread ran again, so it does not matter
//   when the scheduler noticed the deadline.
#include "core/scheduler.h"
#include "core/debugger.h"

#include "core/away.h"
#include "core/breakpoints.h"
#include "core/calls.h"
#include "core/clock.h"
#include "core/contexts.h"
#include "core/deadlock.h"
#include "core/descriptors.h"
#include "core/failure.h"
#include "core/fairness.h"
#include "core/file_times.h"
#include "core/floor.h"
#include "core/hurry.h"
#include "core/idle.h"
#include "core/meeting.h"
#include "core/memory.h"
#include "core/points.h"
#include "core/policy.h"
#include "core/record.h"
#include "core/script.h"
#include "core/serving.h"
#include "core/sites.h"
#include "core/spin.h"
#include "core/stacks.h"
#include "core/timers.h"
#include "core/turn.h"

#include <limits.h>

enum {
    // The last steps before a look take the slow path, which is enough to see a short loop.
    INSPECTED_STEPS = 128,
    // A few milliseconds: the fork server must see the gate move while a thread computes.
    MOST_STEPS_UNSEEN = 1 << 20,
};

__thread bool handler_forbids_restart;

static struct thread *running, *favourite;
static uint64_t tickets;
static bool has_changed;

// At each look, a thread that goes round a loop gives way. The last look is at the slice's end.
static uint64_t slice_start, next_look, slice_end;

static void begin_slice(const struct thread *thread) {
    slice_start = clock_now();
    slice_end = deadline_after(policy_slice());
    next_look = MIN(slice_end, deadline_after(spin_first_look(thread)));
}

void scheduler_start(struct thread *main_thread) {
    running = main_thread;
    file_times_begin_run();
    begin_slice(main_thread);
    stacks_begin(main_thread, main_thread->stack_high - main_thread->stack_low);
}

enum sync_role scheduler_choose_waking(struct thread *thread) {
    enum sync_role role = script_is_playing() ? script_waking(thread) : points_waking(thread);
    if (role != SYNC_WAITS_IN_LINE) script_save_waking(thread, role);
    return role;
}

void scheduler_notice_change(void) { has_changed = true; }

static bool is_runnable(const struct thread *thread) {
    if (thread->state == THREAD_BLOCKED) return wait_is_over(thread);
    return thread->state == THREAD_READY && !points_hold(thread) && !breakpoints_hold(thread);
}

// Null if nobody can run but threads that rest.
static struct thread *choose_among_able(struct thread *last, bool last_yields) {
    static struct thread *able[MAX_LIVE_THREADS];
    uint32_t count = 0;
    struct thread *urgent = NULL, *overdue = NULL;
    EACH_LIVE(thread) {
        bool can_run = is_runnable(thread);
        if (fairness_note(thread, can_run) &&
            (!overdue || thread->fairness.runnable_since < overdue->fairness.runnable_since))
            overdue = thread;
        // One that was let go on spinning has not had that go just because it came to a point.
        bool is_mid_turn = thread == last && !last_yields && thread->point_count;
        if (!can_run || (spin_is_resting(thread) && !is_mid_turn)) continue;
        able[count++] = thread;
        if (thread == favourite || (!urgent && points_are_urgent(thread))) urgent = thread;
    }
    // Points are few, but waiters that starve can be each other's favourites for ever.
    if (urgent && (!overdue || urgent->point_count || urgent->step.follows_at_once)) return urgent;
    if (overdue) {
        policy_raise(overdue);
        return overdue;
    }
    return count ? policy_pick(able, fairness_filter(able, count), last, last_yields) : NULL;
}

static struct thread *choose(struct thread *last, bool last_yields) {
    if (last_yields) floor_share();
    fairness_begin(last, last_yields);
    if (last_yields && is_runnable(last)) policy_lower(last);
    hurry();
    for (;;) {
        if (clock_now() >= timers_deadline) timers_fire();
        if (UNLIKELY(client)) serving_check_busy();
        away_settle();
        if (descriptors_touched || last_yields) descriptors_wake_ready();
        points_charge_work();
        breakpoints_charge_work();
        struct thread *next = choose_among_able(last, last_yields);
        if (!next) next = idle(last);
        if (next) return next;
    }
}

// Decides who runs after `last`, and saves the switch.
static struct thread *decide(struct thread *last, enum switch_cause cause, bool last_yields) {
    bool has_arrived = floor_take_arrival();
    if (!has_arrived) script_leave(last, cause);
    if (calls_are_followed) calls_end_turn(last);
    struct thread *next = NULL;
    if (script_is_playing()) next = has_arrived ? script_play_due() : script_next(last, cause);
    if (!next) next = choose(last, last_yields);
    favourite = NULL;
    has_changed = false;
    fairness_note_turn(next);
    file_times_follow_clock();
    if (next != last || last_yields) begin_slice(next);
    script_save(last, next);
    processes->run.progress++;
    return running = next;
}

// Returns whether another thread ran.
static bool pass_turn(struct thread *thread, enum switch_cause cause, bool yields) {
    struct thread *next = decide(thread, cause, yields);
    if (next == thread) return false;
    turn_give(next);
    turn_await(thread);
    return true;
}

void scheduler_arrive(struct thread *thread) {
    if (thread->index > 0) pass_turn(thread, SWITCH_WAITED, true);
    floor_take_arrival();
}

void scheduler_start_forked(struct thread *thread) {
    favourite = deadlock_suspect = NULL;
    away_forget_all();
    contexts_unpublish();
    thread_announce_forked(thread);
    spin_reset(thread);
    timers_fire();
    scheduler_arrive(thread);
}

static void stand_aside(struct thread *thread, bool yields) {
    // The instruction has yet to run whole. Putting back what it has read loses the others'
    // updates.
    uint64_t read;
    bool splits = thread->step.completes_update && memory_load(thread, &thread->step, &read);
    stacks_note_borrowing(thread);
    meeting_stand(thread);
    bool others_ran = pass_turn(thread, SWITCH_PREEMPTED, yields);
    meeting_leave(thread);
    if (splits && others_ran) memory_put_back(thread, &thread->step, read);
}

// Returns whether the thread has had its turn.
static bool looks(struct thread *thread) {
    if (clock_now() < next_look) return false;
    if (clock_now() >= slice_end || spin_is_looping(thread)) return true;
    next_look = MIN(slice_end, deadline_after(clock_now() - slice_start));
    return false;
}

static void consider_switch(struct thread *thread, bool is_switch_point) {
    if (is_switch_point && spin_has_looped_long(thread)) next_look = MIN(next_look, clock_now());
    bool is_inspected = clock_now() + INSPECTED_STEPS >= next_look;
    if (UNLIKELY(thread->step.completes_copy) && !thread->point_count) return;
    bool is_watched = thread->spin.laps_watched;
    bool rests = (is_switch_point || is_inspected || is_watched) && spin_observe(thread);
    if (is_watched && !thread->spin.loops)
        next_look = MIN(next_look, deadline_after(spin_first_look(thread)));
    if (rests || looks(thread)) {
        if (!spin_is_spinning(thread)) spin_note_progress();
        if (is_inspected && slice_end > slice_start) spin_watch_return(thread);
        stand_aside(thread, true);
    } else if ((is_switch_point && policy_wants_choice(thread, has_changed)) || favourite ||
               thread->point_count || thread->held_until) {
        if (!spin_is_spinning(thread)) spin_note_progress();
        stand_aside(thread, false);
    }
}

void scheduler_step(struct thread *thread) {
    struct step *step = &thread->step;
    if (UNLIKELY(channel->tally.verdict)) failure_report_verdict(thread);
    if (UNLIKELY(clock_now() >= timers_deadline)) {
        channel->tally.busy_wakings++;
        timers_fire();
    }
    const struct site *site = site_find(step->pc);
    step->watch_flags = site ? site->flags : 0;
    bool is_switch_point = step->kind > STEP_WRITE || (step->watch_flags & WATCH_SWITCH);
    channel->tally.choices += is_switch_point;
    if (step->kind > STEP_WRITE) {
        thread->operations++;
        thread->steps_at_operation = thread->steps;
        if (step->kind <= STEP_ATOMIC_WRITE) clock_charge(ATOMIC_TIME);
    }
    if (channel->plan.recording) record_arrival(thread);
    if (step_is_access(step) || step_uses_object(step)) meeting_look(thread);
    if (site && site->first_point) points_arrive(thread, site);
    if (UNLIKELY(calls_entered)) calls_catch_up(thread);
    if (UNLIKELY(script_is_playing())) {
        while (script_switches_now(thread)) stand_aside(thread, false);
    } else if (live_count > 1 || thread->point_count || clock_now() >= next_look ||
               processes_are_several()) {
        consider_switch(thread, is_switch_point);
    }
    thread->held_until = 0;
    if (UNLIKELY(deadlock_suspect)) deadlock_check_at_step(thread);
    if (UNLIKELY(debugger)) debugger_before_step(thread);
}

bool scheduler_passes_over(struct thread *thread, const struct step *step) {
    if (thread->steps >= thread->limit || live_count == 1 || script_is_playing()) return false;
    const struct site *site = site_find(step->pc);
    if (!site || site->first_point || !(site->flags & WATCH_SWITCH) || meeting_is_possible(step) ||
        !policy_ignores_next(has_changed) || !spin_passes_over(thread, step))
        return false;
    channel->tally.choices++;
    return true;
}

void scheduler_step_done(struct thread *thread) {
    if (UNLIKELY(thread->point_count)) {
        struct thread *follower = points_pass(thread);
        if (follower) {
            favourite = follower;
            follower->step.follows_at_once = true;
        }
        has_changed = true;
    }
}

static void operation(struct thread *thread, enum event_kind kind, const volatile void *object,
                      size_t size, uintptr_t pc) {
    thread->step = (struct step){.pc = pc,
                                 .address = (uintptr_t)object,
                                 .size = size,
                                 .kind = kind,
                                 .ignored = size == OBJECT_WORD && thread->ignoring_reads};
    thread->steps++;
    thread->trail += (uintptr_t)object;
    turn_count_steps(thread);
    clock_advance(OPERATION_TIME);
    scheduler_step(thread);
}

void scheduler_operation(struct thread *thread, enum event_kind kind, const volatile void *object,
                         uintptr_t pc) {
    operation(thread, kind, object, 1, pc);
}

void scheduler_use(struct thread *thread, enum event_kind kind, const volatile void *object,
                   uintptr_t pc) {
    operation(thread, kind, object, OBJECT_WORD, pc);
}

void scheduler_instant(struct thread *thread, enum event_kind kind, const volatile void *object,
                       uintptr_t pc) {
    scheduler_operation(thread, kind, object, pc);
    scheduler_step_done(thread);
    record_step(thread, 0);
}

void scheduler_yield(struct thread *thread, uintptr_t pc) {
    // A resting thread has the turn only because nobody else could take it.
    if (!spin_is_resting(thread)) next_look = slice_end = slice_start;
    scheduler_instant(thread, STEP_YIELD, NULL, pc);
}

void scheduler_interrupt(struct thread *thread, uintptr_t pc) {
    thread->step = (struct step){.pc = pc, .kind = STEP_YIELD};
    channel->tally.other_work += WORK_OF_AN_INTERRUPT;
    if (UNLIKELY(channel->tally.verdict)) failure_report_verdict(thread);
    spin_reset(thread);
    spin_note_progress();
    meeting_stand(thread);
    pass_turn(thread, SWITCH_INTERRUPTED, true);
    meeting_leave(thread);
    if (UNLIKELY(deadlock_suspect)) deadlock_check_at_step(thread);
}

static bool takes_cancellation(struct thread *thread) {
    if (!thread->cancel_pending) return false;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcancelstate(state, NULL);
    if (state == PTHREAD_CANCEL_ENABLE) thread->cancel_pending = false;
    return state == PTHREAD_CANCEL_ENABLE;
}

// Returns whether a signal handler ran that ends a wait of this kind.
static bool run_deferred(struct thread *thread, unsigned flags) {
    bool has_signal = thread->deferred_count > 0;
    struct step step = thread->step;
    handler_forbids_restart = false;
    probe_leave(thread);
    probe_enter();
    thread->step = step;
    if (flags & WAIT_RESTARTABLE) return handler_forbids_restart;
    return has_signal && (flags & WAIT_INTERRUPTIBLE);
}

static enum wait_result block(struct thread *thread, uint64_t ticket, unsigned flags) {
    for (;;) {
        if (thread->has_deferred && run_deferred(thread, flags)) return WAIT_INTERRUPTED;
        // A handler that waited for something itself has used up this wait.
        if (thread->wait.woken || thread->wait.ticket != ticket) return WAIT_WOKEN;
        if ((flags & WAIT_CANCELLABLE) && takes_cancellation(thread)) return WAIT_CANCELLED;
        thread->state = THREAD_BLOCKED;
        spin_note_progress();
        deadlock_note_wait(thread);
        pass_turn(thread, SWITCH_WAITED, true);
        thread->state = THREAD_READY;
        if (thread->wait.woken) return WAIT_WOKEN;
        if (thread->wait.deadline <= clock_now()) return WAIT_TIMED_OUT;
    }
}

enum wait_result scheduler_wait(struct thread *thread, struct wait wait, unsigned flags) {
    wait.ticket = ++tickets;
    wait.starving |= thread->step.follows_at_once;
    thread->wait = wait;
    spin_reset(thread);
    stacks_note_borrowing(thread);
    hurry_begin_wait(thread);
    enum wait_result result = block(thread, wait.ticket, flags);
    hurry_end_wait(thread, result == WAIT_TIMED_OUT);
    thread->wait.object = NULL;
    return result;
}

static bool waits_on(const struct thread *thread, const volatile void *object) {
    return thread->wait.object == object && !thread->wait.woken;
}

bool scheduler_has_waiter(const volatile void *object) {
    EACH_LIVE(thread) if (waits_on(thread, object)) return true;
    return false;
}

static bool is_woken_before(const struct wait *one, const struct wait *other) {
    return one->is_ahead != other->is_ahead ? one->is_ahead : one->ticket < other->ticket;
}

static void wake(struct thread *thread) {
    thread->wait.woken = has_changed = true;
    // Otherwise a thread that takes a lock in a loop could keep it from a waiter for ever.
    if (thread->wait.starving) favourite = thread;
}

int scheduler_wake(const volatile void *object, int most) {
    int woken = 0;
    while (woken < most) {
        struct thread *longest = NULL;
        EACH_LIVE(thread) {
            if (!waits_on(thread, object)) continue;
            if (most == INT_MAX) {
                wake(thread);
                woken++;
            } else if (!longest || is_woken_before(&thread->wait, &longest->wait)) {
                longest = thread;
            }
        }
        if (!longest) break;
        wake(longest);
        woken++;
    }
    return woken;
}

uint64_t scheduler_step_limit(const struct thread *thread) {
    bool is_playing = script_is_playing();
    bool is_watched = thread->spin.laps_watched && !is_playing && live_count > 1;
    if (favourite || calls_entered || is_watched || thread->sampling.site) return 0;
    uint64_t attention = timers_deadline, now = clock_now();
    if (!is_playing) attention = MIN(attention, next_look - MIN(next_look, INSPECTED_STEPS));
    uint64_t limit = thread->steps + MIN(attention - MIN(attention, now), MOST_STEPS_UNSEEN);
    return is_playing ? MIN(limit, script_step_limit(thread)) : limit;
}

void scheduler_take_over(void) {
    struct thread *sleeper = running;
    STORE(sleeper->limit, 0);
    STORE(sleeper->limit_unless_recording, 0);
    sleeper->state = THREAD_AWAY;
    away_count++;
    // The sleeper may be waking now and counting one more step, which belongs to its return.
    uint64_t steps = sleeper->steps - (LOAD(sleeper->inside) ? 1 : 0);
    sleeper->steps_at_switch = MAX(steps, sleeper->steps_counted);
    spin_note_progress();
    turn_give(decide(sleeper, SWITCH_AWAY, true));
}

void scheduler_end_thread(struct thread *thread) {
    scheduler_instant(thread, STEP_YIELD, NULL, 0);
    clock_charge(THREAD_TIME);
    stacks_end(thread);
    thread_retire(thread);
    scheduler_wake((const void *)thread->handle, INT_MAX);
    deadlock_note_end(thread);
    spin_note_progress();
    struct thread *next = live_count > 0 ? decide(thread, SWITCH_WAITED, true) : NULL;
    stack_t none = {.ss_flags = SS_DISABLE};
    SYS(SYS_sigaltstack, &none, NULL);
    self = NULL;
    thread_release(thread);
    // After the last thread, exit handlers run with nobody to share the turn with.
    if (!next) controlled = false;
    if (next) turn_give(next);
}
