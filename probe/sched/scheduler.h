// The scheduler runs one thread at a time. That thread has the "turn", and all others are parked.
// Every call here needs the turn.
//
// The running thread can lose the turn
// - at a switch point: an atomic, an intercepted call, or an access at a watched site;
// - when it blocks, in the model (waits.h) or in the kernel (kernel_blocked.h);
// - when it spins (spin.h), or its time slice ends (slice.h, interrupts.h).
//
// The next thread is then chosen by the first of these that has a say:
// 1. The saved switches, in a replay (replay.h).
// 2. The plan's ordering constraints. A thread that is held at a point (points.h) or in a call
//    (call_breakpoints.h) is not runnable, and one that a point must follow at once goes first.
// 3. Fairness (fairness.h). A starved thread goes first, and one that has yielded waits.
// 4. The plan's policy (policy.h).
// If no thread is runnable, idle.h moves the clock, gives up a hold or reports a deadlock. What
// else a run may decide, such as how a wait ends, is a choice (choices.h).
//
// Replay rests on these invariants:
// - A thread's count of steps depends on the program alone: every hook counts one, watched or not.
// - The clock moves only with steps, or at a switch that is saved with the new time.
// - Before each decision, threads in the kernel are left to fall asleep or come back, so that the
//   runnable set does not depend on how fast the kernel is.
// A debug build checks those that it can see; see check_decision.
#pragma once

#include "state/thread.h"

// Steps.

// Makes thread->step pending, and returns when the thread may perform it. The step has been counted
// already. The caller performs it and then calls scheduler_step_done.
void scheduler_step(struct thread *thread);
void scheduler_step_done(struct thread *thread);

// Counts a step that is no memory access, and schedules it as scheduler_step does.
void scheduler_take(struct thread *thread, struct step step);
void scheduler_operation(struct thread *thread, enum event_kind kind, const volatile void *object,
                         uintptr_t pc);

// The same, for an operation on a lock or its like, which races with the end of the object's life.
void scheduler_use(struct thread *thread, enum event_kind kind, const volatile void *object,
                   uintptr_t pc);

// As scheduler_operation, for one that cannot block: it is also done and recorded.
void scheduler_instant(struct thread *thread, enum event_kind kind, const volatile void *object,
                       uintptr_t pc);

// An instant step that ends the thread's slice.
void scheduler_yield(struct thread *thread, uintptr_t pc);

// Fast paths of the hooks.

// The step at which the thread's hooks must next call the scheduler, if nothing is recorded.
uint64_t scheduler_step_limit(const struct thread *thread);

// Does all that scheduler_step would for a plain access at a watched site, if the thread is sure to
// keep the turn there, and returns true. The thread need not be inside the probe.
bool scheduler_passes_over(struct thread *thread, const struct step *step);

// The same for an atomic.
bool scheduler_passes_over_atomic(struct thread *thread, const struct step *step);

// Switches between steps.

// Returns once the thread, which is in the state THREAD_BLOCKED, is to look at its wait again.
void scheduler_block(struct thread *thread);

// Yields from a signal handler.
void scheduler_interrupt(struct thread *thread, uintptr_t pc);

// Called by a parked thread that has taken the turn from one that is blocked in the kernel.
void scheduler_take_over(void);

// More threads are runnable than at the last decision.
void scheduler_notice_change(void);

// The thread is to run at the next step.
void scheduler_prefer(struct thread *thread);

// Starts and ends.

void scheduler_start(struct thread *main_thread);

// For the first thread of a process that has just been given the run token.
void scheduler_arrive(struct thread *thread);
void scheduler_start_forked(struct thread *thread);
void scheduler_end_thread(struct thread *thread);
