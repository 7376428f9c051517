// The scheduler: it decides which thread has the turn. All calls need the turn.
#pragma once

#include "core/thread.h"

enum wait_result { WAIT_WOKEN, WAIT_TIMED_OUT, WAIT_INTERRUPTED, WAIT_CANCELLED };

enum wait_flag {
    WAIT_CANCELLABLE = 1,
    WAIT_INTERRUPTIBLE = 2, // any signal handler ends the wait
    WAIT_RESTARTABLE = 4,   // a handler without SA_RESTART ends it
};

// Set by the signal handlers' common entry when it runs one that lacks SA_RESTART.
extern __thread bool handler_forbids_restart;

void scheduler_start(struct thread *main_thread);

// For the first thread of a process that has just been given the floor.
void scheduler_arrive(struct thread *thread);
void scheduler_start_forked(struct thread *thread);

// Stands before thread->step, and returns when the thread may perform it. The step has been
// counted already. The caller performs it and then calls scheduler_step_done.
void scheduler_step(struct thread *thread);
void scheduler_step_done(struct thread *thread);

// Does all that scheduler_step would for a plain access at a watched site, if the thread is sure to
// keep the turn there, and returns true. The thread need not be inside the probe.
bool scheduler_passes_over(struct thread *thread, const struct step *step);

// Counts and stands before a step that is no memory access.
void scheduler_operation(struct thread *thread, enum event_kind kind, const volatile void *object,
                         uintptr_t pc);

// The same, for an operation on a lock or its like, which races with the end of the object's life.
void scheduler_use(struct thread *thread, enum event_kind kind, const volatile void *object,
                   uintptr_t pc);

// As scheduler_operation, for one that cannot block: it is also done and recorded.
void scheduler_instant(struct thread *thread, enum event_kind kind, const volatile void *object,
                       uintptr_t pc);

// An instant step at which the thread gives way.
void scheduler_yield(struct thread *thread, uintptr_t pc);

// Gives way between two steps, from a signal handler.
void scheduler_interrupt(struct thread *thread, uintptr_t pc);

enum wait_result scheduler_wait(struct thread *thread, struct wait wait, unsigned flags);

// How the wait that the thread stands before will end, of the ways that POSIX allows.
enum sync_role scheduler_choose_waking(struct thread *thread);

bool scheduler_has_waiter(const volatile void *object);

// Wakes the longest waiters on the object, after any that are ahead. Returns how many it woke.
int scheduler_wake(const volatile void *object, int most);

// The set of threads that can run has grown.
void scheduler_notice_change(void);

// The step at which the thread's hooks must next call the scheduler, if nothing is recorded.
uint64_t scheduler_step_limit(const struct thread *thread);

// Called by a parked thread that has taken the turn from a sleeping one.
void scheduler_take_over(void);

void scheduler_end_thread(struct thread *thread);

static inline bool wait_is_over(const struct thread *thread) {
    return thread->wait.woken || thread->wait.deadline <= channel->tally.clock ||
           LOAD(thread->has_deferred);
}
