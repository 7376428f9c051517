#include "sched/scheduler.h"

#include "detect/debugger.h"
#include "detect/failure.h"
#include "detect/parked_steps.h"
#include "detect/race_witness.h"
#include "detect/recorder.h"
#include "detect/stack_guard.h"
#include "ipc/clock.h"
#include "ipc/file_times.h"
#include "ipc/invariants.h"
#include "ipc/run_token.h"
#include "sched/admission.h"
#include "sched/call_breakpoints.h"
#include "sched/call_pairs.h"
#include "sched/deadlock.h"
#include "sched/descriptors.h"
#include "sched/fairness.h"
#include "sched/footprints.h"
#include "sched/hand_overs.h"
#include "sched/idle.h"
#include "sched/kernel_blocked.h"
#include "sched/points.h"
#include "sched/policy.h"
#include "sched/rare_states.h"
#include "sched/replay.h"
#include "sched/server_mode.h"
#include "sched/shared_waits.h"
#include "sched/signal_landing.h"
#include "sched/slice.h"
#include "sched/spin.h"
#include "sched/systematic.h"
#include "sched/time_skip.h"
#include "sched/timers.h"
#include "sched/turn.h"
#include "sched/waits.h"
#include "sched/weak_memory.h"
#include "state/happens_before.h"
#include "state/memory.h"
#include "state/sites.h"

#include <limits.h>
#include <sched.h>

// A few milliseconds: the fork server must see the run epoch move while a thread computes.
enum { MOST_STEPS_UNSEEN = 1 << 20 };

static struct thread *running, *preferred;
static bool others_changed;

void scheduler_start(struct thread *main_thread) {
    running = main_thread;
    weak_memory_start();
    progress_across_processes = processes->point_progress;
    point_rules_load(channel->points, channel->plan.point_count);
    file_times_begin_run();
    slice_begin(main_thread);
    stacks_begin(main_thread, main_thread->stack_high - main_thread->stack_low);
}

void scheduler_notice_change(void) { others_changed = true; }

void scheduler_prefer(struct thread *thread) { preferred = thread; }

static bool is_runnable(const struct thread *thread) {
    if (thread->state == THREAD_BLOCKED) return wait_is_over(thread);
    return thread->state == THREAD_READY && !points_hold(thread) && !call_breakpoints_hold(thread);
}

// Null if all that could run are spin-blocked.
static struct thread *choose_among_runnable(struct thread *last, bool last_yields) {
    static struct thread *runnable[MAX_LIVE_THREADS];
    uint32_t count = 0;
    struct thread *urgent = NULL, *overdue = NULL;
    EACH_LIVE(thread) {
        bool can_run = is_runnable(thread);
        if (fairness_note(thread, can_run) &&
            (!overdue || thread->fairness.runnable_since < overdue->fairness.runnable_since))
            overdue = thread;
        // A spinning thread that was granted extra laps does not lose them by coming to a point.
        bool is_mid_turn = thread == last && !last_yields && thread->points.count;
        if (!can_run || (spin_is_blocked(thread) && !is_mid_turn)) continue;
        runnable[count++] = thread;
        if (thread == preferred || (!urgent && point_rules_is_urgent(&thread->points)))
            urgent = thread;
    }
    // Points are few, but starving waiters could be preferred in turn for ever.
    if (urgent && (!overdue || urgent->points.count || urgent->step.follows_at_once)) return urgent;
    if (overdue) {
        priority_raise(overdue);
        return overdue;
    }
    if (!count) return NULL;
    return policy->pick(
        (struct candidates){runnable, fairness_filter(runnable, count), last, last_yields});
}

static struct thread *choose(struct thread *last, bool last_yields) {
    hand_over_if_due();
    if (last_yields) run_token_share();
    fairness_begin(last, last_yields);
    if (last_yields && is_runnable(last)) priority_lower(last);
    time_skip_if_due();
    for (;;) {
        if (clock_now() >= timers_deadline) timers_fire();
        if (UNLIKELY(client)) server_mode_check_busy();
        kernel_blocked_settle();
        if (descriptors_touched || last_yields) descriptors_wake_ready();
        shared_waits_look();
        points_charge_work();
        call_breakpoints_charge_work();
        struct thread *due = hand_over_take_due_thread();
        if (due) preferred = due;
        struct thread *next = UNLIKELY(is_systematic) ? systematic_pick(is_runnable) : NULL;
        if (!next) next = choose_among_runnable(last, last_yields);
        if (!next) next = idle(last);
        if (next) return next;
    }
}

static uint32_t count_in_kernel(void) {
    uint32_t count = 0;
    EACH_LIVE(thread) count += thread->state == THREAD_IN_KERNEL;
    return count;
}

static void check_decision(const struct thread *last, const struct thread *next, uint64_t began) {
    INVARIANT(self->inside && channel->watch.run_epoch % 2 == 0);
    INVARIANT(last == self || last->state != THREAD_BLOCKED);
    INVARIANT(!next->retired);
    INVARIANT(next->state == THREAD_READY || (next->state == THREAD_BLOCKED && wait_is_over(next)));
    INVARIANT(next->steps >= next->steps_counted);
    INVARIANT(clock_now() >= began);
    INVARIANT(count_in_kernel() == kernel_blocked_count);
}

// Decides who runs after `last`, and saves the switch.
static struct thread *decide(struct thread *last, enum switch_cause cause, bool last_yields) {
    uint64_t began = clock_now();
    bool has_arrived = run_token_take_arrival();
    if (!has_arrived) replay_leave(last, cause);
    // Another process has run, or a thread is in the middle of code that has no hook.
    if (UNLIKELY(follows_orders) && (has_arrived || cause >= SWITCH_IN_KERNEL))
        weak_memory_lose_sight(last);
    if (calls_are_followed) call_pairs_end_turn(last);
    bool has_other_processes = processes_are_several();
    if (UNLIKELY(has_other_processes)) parked_steps_publish();
    struct thread *next = NULL;
    if (replay_is_playing()) next = has_arrived ? replay_play_due() : replay_next(last, cause);
    if (!next) next = choose(last, last_yields);
    if (UNLIKELY(has_other_processes)) parked_steps_withdraw();
    check_decision(last, next, began);
    preferred = NULL;
    others_changed = false;
    fairness_note_turn(next);
    file_times_follow_clock();
    if (next != last || last_yields) slice_begin(next);
    replay_save(last, next);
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

void scheduler_block(struct thread *thread) { pass_turn(thread, SWITCH_WAITED, true); }

void scheduler_arrive(struct thread *thread) {
    if (thread->index > 0) pass_turn(thread, SWITCH_WAITED, true);
    run_token_take_arrival();
}

void scheduler_start_forked(struct thread *thread) {
    preferred = deadlock_suspect = NULL;
    kernel_blocked_count = 0;
    admit_forked_thread(thread);
    spin_reset(thread);
    timers_fire();
    scheduler_arrive(thread);
}

static void offer_turn(struct thread *thread, bool yields) {
    // An unlocked read-modify-write is one instruction, which will read again. Putting back what
    // its read half saw loses the others' updates, as a real CPU would.
    uint64_t read;
    bool splits = thread->step.completes_update && memory_load(thread, &thread->step, &read);
    stacks_note_borrowing(thread);
    race_witness_begin_pending(thread);
    bool others_ran = pass_turn(thread, SWITCH_PREEMPTED, yields);
    race_witness_end_pending(thread);
    if (splits && (others_ran || processes_are_several()))
        memory_put_back(thread, &thread->step, read);
}

static void consider_switch(struct thread *thread, bool is_switch_point) {
    if (is_switch_point) slice_note_switch_point(thread);
    if (UNLIKELY(thread->step.completes_copy) && !thread->points.count) return;
    bool yields = slice_is_over(thread, is_switch_point);
    bool is_preempted = !yields && is_switch_point &&
                        policy_preempts_at(channel->tally.switch_points, others_changed);
    if (!yields && !is_preempted && !preferred && !thread->points.count && !thread->held_until &&
        !hand_over_is_due())
        return;
    if (is_preempted) hand_over_draw(thread);
    if (is_preempted && policy->preempt) policy->preempt(thread);
    if (!spin_is_spinning(thread)) spin_note_progress();
    offer_turn(thread, yields);
}

static void check_for_deadlock(struct thread *thread) {
    if (UNLIKELY(deadlock_suspect))
        deadlock_check_at_step(thread, replay_is_playing() && !replay_is_at_end());
}

__attribute__((noinline)) static void let_signal_land(struct thread *thread) {
    struct interrupted_step interrupted;
    if (!landing_interrupts(thread, &interrupted)) return;
    probe_leave(thread);
    probe_enter();
    landing_resume(thread, &interrupted);
}

void scheduler_step(struct thread *thread) {
    INVARIANT(thread == self && thread == running && thread->state == THREAD_READY);
    struct step *step = &thread->step;
    if (UNLIKELY(channel->tally.verdict)) failure_report_stuck(channel->tally.verdict);
    if (UNLIKELY(clock_now() >= timers_deadline)) {
        channel->tally.busy_wakings++;
        timers_fire();
    }
    const struct site *site = site_find(step->pc);
    step->watch_flags = site ? site->flags : 0;
    if (UNLIKELY(thread->handling.signal)) landing_note_arrival(thread);
    has_had_rivals |= step->kind == STEP_CREATE || step->kind == STEP_FORK;
    bool is_switch_point = step_is_operation(step) || (step->watch_flags & WATCH_SWITCH);
    channel->tally.switch_points += is_switch_point;
    if (step_is_operation(step)) {
        thread->operations++;
        thread->steps_at_operation = thread->steps;
        if (step->kind <= STEP_ATOMIC_WRITE) clock_advance(ATOMIC_TIME);
    }
    if (channel->plan.recording || follows_orders) record_arrival(thread);
    if (UNLIKELY(follows_orders)) weak_memory_arrive(thread);
    race_witness_check(thread);
    if (site && site->first_point) points_arrive(thread, site);
    if (UNLIKELY(calls_entered)) call_pairs_catch_up(thread);
    if (UNLIKELY(replay_is_playing())) {
        while (replay_switches_now(thread)) offer_turn(thread, false);
    } else if (UNLIKELY(is_systematic)) {
        if (systematic_arrive(thread, is_switch_point)) offer_turn(thread, false);
    } else if (live_count > 1 || thread->points.count || slice_check_is_due() ||
               processes_are_several() || hand_over_is_due()) {
        consider_switch(thread, is_switch_point);
    }
    thread->held_until = 0;
    thread->intention = (struct intention){0};
    if (UNLIKELY(seeks_rare_states) && is_switch_point) rare_states_note(thread);
    check_for_deadlock(thread);
    if (UNLIKELY(debugger)) debugger_before_step(thread);
    if (UNLIKELY(has_signal_handlers)) let_signal_land(thread);
}

bool scheduler_passes_over(struct thread *thread, const struct step *step) {
    if (thread->steps >= thread->limit || live_count == 1 || replay_is_playing()) return false;
    const struct site *site = site_find(step->pc);
    if (!site || site->first_point || !(site->flags & WATCH_SWITCH) ||
        race_witness_is_possible(step) ||
        policy_preempts_at(channel->tally.switch_points + 1, others_changed) ||
        !spin_passes_over(thread, step))
        return false;
    channel->tally.switch_points++;
    return true;
}

bool scheduler_passes_over_atomic(struct thread *thread, const struct step *step) {
    const struct site *site = site_find(step->pc);
    if ((site && site->first_point) || thread->held_until || live_count == 1 || deadlock_suspect ||
        debugger || replay_is_playing() || race_witness_is_possible(step) ||
        policy_preempts_at(channel->tally.switch_points + 1, others_changed) ||
        spin_has_looped_long(thread) || !turn_has_time_for(thread, ATOMIC_TIME) ||
        !spin_passes_over_work(thread, step))
        return false;
    channel->tally.switch_points++;
    processes->run.operations = ++thread->operations;
    thread->steps_at_operation = thread->steps;
    turn_charge(thread, ATOMIC_TIME);
    return true;
}

void scheduler_step_done(struct thread *thread) {
    if (UNLIKELY(thread->points.count)) {
        struct thread *follower = points_pass(thread);
        if (follower) {
            preferred = follower;
            follower->step.follows_at_once = true;
        }
        others_changed = true;
    }
}

void scheduler_take(struct thread *thread, struct step step) {
    step.ignored =
        thread->ignore_depth && (step.size == OBJECT_WORD || step_is_on_descriptor(&step));
    thread->step = step;
    thread->steps++;
    thread->address_sum += step.address;
    turn_count_steps(thread);
    clock_advance(OPERATION_TIME);
    scheduler_step(thread);
}

void scheduler_operation(struct thread *thread, enum event_kind kind, const volatile void *object,
                         uintptr_t pc) {
    scheduler_take(thread,
                   (struct step){.pc = pc, .address = (uintptr_t)object, .size = 1, .kind = kind});
}

void scheduler_use(struct thread *thread, enum event_kind kind, const volatile void *object,
                   uintptr_t pc) {
    scheduler_take(
        thread,
        (struct step){.pc = pc, .address = (uintptr_t)object, .size = OBJECT_WORD, .kind = kind});
}

void scheduler_instant(struct thread *thread, enum event_kind kind, const volatile void *object,
                       uintptr_t pc) {
    scheduler_operation(thread, kind, object, pc);
    scheduler_step_done(thread);
    record_step(thread, 0);
}

void scheduler_yield(struct thread *thread, uintptr_t pc) {
    // A spin-blocked thread has the turn only because nobody else could take it.
    if (!spin_is_blocked(thread)) slice_give_up();
    scheduler_instant(thread, STEP_YIELD, NULL, pc);
}

void scheduler_interrupt(struct thread *thread, uintptr_t pc) {
    thread->step = (struct step){.pc = pc, .kind = STEP_YIELD};
    // The interpreter may be in the middle of changing its frames.
    thread->python_state = NULL;
    channel->tally.other_work += WORK_OF_AN_INTERRUPT;
    if (UNLIKELY(channel->tally.verdict)) failure_report_stuck(channel->tally.verdict);
    spin_reset(thread);
    spin_note_progress();
    race_witness_begin_pending(thread);
    pass_turn(thread, SWITCH_INTERRUPTED, true);
    race_witness_end_pending(thread);
    check_for_deadlock(thread);
}

uint64_t scheduler_step_limit(const struct thread *thread) {
    bool is_playing = replay_is_playing();
    bool is_watched = thread->spin.laps_watched && !is_playing && live_count > 1;
    if (preferred || calls_entered || (is_systematic && has_had_rivals) || is_watched ||
        thread->sampling.site || thread->handling.interrupted || hand_over_is_due())
        return 0;
    uint64_t attention = timers_deadline, now = clock_now();
    if (!is_playing) attention = MIN(attention, slice_inspection_time());
    uint64_t limit = thread->steps + MIN(attention - MIN(attention, now), MOST_STEPS_UNSEEN);
    return is_playing ? MIN(limit, replay_attention(thread)) : limit;
}

void scheduler_take_over(void) {
    struct thread *sleeper = running;
    STORE(sleeper->limit, 0);
    STORE(sleeper->limit_unless_recording, 0);
    sleeper->state = THREAD_IN_KERNEL;
    kernel_blocked_count++;
    // Once woken, it runs outside control up to its next hook. If it could preempt its waker, the
    // two would race for work in code with no hook, and runs would not repeat.
    if (SYS(SYS_sched_getscheduler, sleeper->tid) == SCHED_OTHER)
        SYS(SYS_sched_setscheduler, sleeper->tid, SCHED_BATCH, &(struct sched_param){0});
    // The sleeper may be waking now and counting one more step, which belongs to its return.
    uint64_t steps = sleeper->steps - (LOAD(sleeper->inside) ? 1 : 0);
    sleeper->steps_at_switch = MAX(steps, sleeper->steps_counted);
    spin_note_progress();
    turn_give(decide(sleeper, SWITCH_IN_KERNEL, true));
}

void scheduler_end_thread(struct thread *thread) {
    footprint_intend(NULL, INTENT_END, NULL);
    scheduler_instant(thread, STEP_YIELD, NULL, 0);
    clock_advance(THREAD_TIME);
    stacks_end(thread);
    if (follows_orders) order_thread_ends(thread);
    thread_retire(thread);
    wake_waiters((const void *)thread->handle, INT_MAX);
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
