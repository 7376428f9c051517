#include "sched/signal_landing.h"

#include "detect/failure.h"
#include "detect/recorder.h"
#include "sched/choices.h"
#include "sched/real_timers.h"
#include "state/contexts.h"

// A signal stack may lie anywhere, so a thread that is further below its handler's frame has left
// it.
enum { DEEPEST_HANDLER = 1 << 20 };

bool has_signal_handlers, has_landed_signal;

struct handling landing_begin_handler(struct thread *thread, int signal, uintptr_t frame) {
    struct handling outer = thread->handling;
    const struct interrupted_step *interrupted = thread->landing;
    thread->landing = NULL;
    thread->handling =
        (struct handling){signal, frame, interrupted ? interrupted : outer.interrupted};
    if (interrupted) thread->limit = thread->limit_unless_recording = 0;
    channel->tally.has_handled_signal = true;
    return outer;
}

void landing_end_handler(struct thread *thread, struct handling outer) { thread->handling = outer; }

void landing_note_jump(struct thread *thread) {
    thread->handling = (struct handling){0};
    thread->mask_changes++;
}

void landing_note_arrival(struct thread *thread) {
    if (thread->handling.frame - thread->probe_stack > DEEPEST_HANDLER) landing_note_jump(thread);
}

void landing_note_source(struct thread *thread, int signal, bool repeats) {
    has_had_rivals = true;
    record_also(thread, (struct step){.kind = STEP_SIGNAL_SOURCE, .size = 1 + repeats}, signal);
}

// The search must know where a signal could land, and which locks the thread would then hold.
static void record_exposure(struct thread *thread) {
    const struct step *step = &thread->step;
    if (!thread->handling.signal && thread->mask_changes_recorded != thread->mask_changes &&
        step->pc) {
        uint64_t mask = 0;
        SYS(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
        thread->mask_changes_recorded = thread->mask_changes;
        record_also(thread, (struct step){.kind = STEP_SIGNAL_MASK}, mask);
    }
    uint64_t state = scramble(thread->name + thread->mask_changes) + thread->handling.signal;
    if (step->library_lock && has_had_rivals &&
        race_rules_is_new(step->pc + step->library_lock, state))
        record_also(
            thread,
            (struct step){.kind = STEP_LIBRARY_LOCK, .address = step->library_lock, .size = 1}, 0);
}

// The signal is taken to have come in the middle of the call that it interrupted.
static void check_library_lock(struct thread *thread) {
    struct step *step = &thread->step;
    if (!step->library_lock ||
        step->library_lock != thread->handling.interrupted->step.library_lock)
        return;
    step->kind = STEP_LIBRARY_LOCK;
    thread->state = THREAD_BLOCKED;
    thread->wait = (struct wait){.object = (const void *)step->library_lock, .deadline = NEVER};
    failure_report_stuck(FAILURE_PARTIAL_DEADLOCK);
}

static void interrupt(struct thread *thread, int signal, struct interrupted_step *interrupted) {
    *interrupted =
        (struct interrupted_step){thread->step, step_event(thread, context_of_step(thread)),
                                  thread->locks_held, thread->points, thread->program_stack};
    choice_make(thread, CHOICE_SIGNAL, signal);
    record_also(thread, (struct step){.kind = STEP_SIGNAL, .choice = thread->step.choice}, signal);
    has_landed_signal = true;
    thread->points.count = 0;
    thread->landing = interrupted;
}

void landing_resume(struct thread *thread, const struct interrupted_step *interrupted) {
    thread->landing = NULL;
    thread->step = interrupted->step;
    thread->points = interrupted->points;
    thread->program_stack = interrupted->program_stack;
}

bool landing_interrupts(struct thread *thread, struct interrupted_step *interrupted) {
    if (channel->plan.recording == RECORD_DISTINCT) record_exposure(thread);
    if (thread->handling.interrupted) check_library_lock(thread);
    // No signal comes between the halves of one instruction.
    if (thread->step.completes_update) return false;
    int signal = (int)choice_asked(thread, CHOICE_SIGNAL);
    if (!signal || !(thread_has_deferred(thread, signal) || real_timers_hurry(signal)))
        return false;
    interrupt(thread, signal, interrupted);
    return true;
}
