#include "sched/waits.h"

#include "detect/stack_guard.h"
#include "ipc/clock.h"
#include "ipc/processes.h"
#include "sched/deadlock.h"
#include "sched/scheduler.h"
#include "sched/shared_waits.h"
#include "sched/spin.h"
#include "sched/time_skip.h"
#include "sched/turn.h"

#include <limits.h>

__thread bool handler_forbids_restart;

static uint64_t tickets;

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
        scheduler_block(thread);
        thread->state = THREAD_READY;
        if (thread->wait.woken) return WAIT_WOKEN;
        if (thread->wait.deadline <= clock_now()) return WAIT_TIMED_OUT;
    }
}

enum wait_result wait_block(struct thread *thread, struct wait wait, unsigned flags) {
    wait.ticket = ++tickets;
    wait.starving |= thread->step.follows_at_once;
    thread->wait = wait;
    spin_reset(thread);
    stacks_note_borrowing(thread);
    time_skip_begin_wait(thread);
    if (wait.is_shared) shared_wait_begin(thread);
    struct shared_wait *entry = thread->wait.entry;
    enum wait_result result = block(thread, wait.ticket, flags);
    if (entry && shared_wait_end(thread, entry) && result == WAIT_TIMED_OUT) result = WAIT_WOKEN;
    time_skip_end_wait(thread, result == WAIT_TIMED_OUT);
    thread->wait.object = NULL;
    return result;
}

static bool waits_on(const struct thread *thread, const volatile void *object) {
    return thread->wait.object == object && !thread->wait.woken;
}

uint32_t waiters_on(const volatile void *object) {
    uint32_t count = 0;
    EACH_LIVE(thread) count += waits_on(thread, object);
    return count;
}

static bool is_woken_before(const struct wait *one, const struct wait *other) {
    return one->is_ahead != other->is_ahead ? one->is_ahead : one->ticket < other->ticket;
}

static void wake(struct thread *thread) {
    thread->wait.woken = true;
    if (thread->wait.entry) thread->wait.entry->is_woken = true;
    scheduler_notice_change();
    // Otherwise a thread that takes a lock in a loop could keep it from a waiter for ever.
    if (thread->wait.starving) scheduler_prefer(thread);
}

int wake_waiters(const volatile void *object, int most) {
    int woken = 0;
    shared_waits_look();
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
    return processes->run.waits_used ? woken + shared_waits_wake(object, most - woken) : woken;
}
