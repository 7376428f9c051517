#include "sched/kernel_blocked.h"

#include "ipc/tasks.h"
#include "sched/admission.h"

enum { YIELDS_BEFORE_SLEEPING = 20 };

uint32_t kernel_blocked_count;

static bool is_on_its_way(pid_t task) {
    char state = task_state(0, task);
    return state == 'R' || state == 'D' || state == 't';
}

// Returns false if the task is still computing after BUSY_AFTER.
static bool await_sleep(pid_t task, const bool *arrived) {
    uint64_t give_up = NEVER;
    for (int tries = 0; !(arrived && LOAD(*arrived)) && is_on_its_way(task); tries++) {
        if (tries < YIELDS_BEFORE_SLEEPING) {
            SYS(SYS_sched_yield);
            continue;
        }
        uint64_t now = sys_clock(CLOCK_MONOTONIC);
        if (now > give_up) return false;
        give_up = MIN(give_up, now + BUSY_AFTER);
        sys_sleep(100 * MICROSECOND);
    }
    return true;
}

static uint64_t sleepers_cpu_time(void) {
    uint64_t total = 0;
    EACH_LIVE(thread) {
        if (thread->state == THREAD_IN_KERNEL && !thread->busy && !LOAD(thread->queued))
            total += task_cpu_time(thread->tid);
    }
    return total;
}

void kernel_blocked_settle(void) {
    admit_requested_threads();
    // One such thread can wake another that the scan has passed, so it repeats until none has run.
    for (int scans = 0; kernel_blocked_count > 0 && scans < 1000; scans++) {
        bool several = kernel_blocked_count > 1;
        uint64_t cpu_time = several ? sleepers_cpu_time() : 0;
        EACH_LIVE(thread) {
            if (thread->state != THREAD_IN_KERNEL) continue;
            if (!thread->busy) thread->busy = !await_sleep(thread->tid, &thread->queued);
            if (!LOAD(thread->queued)) continue;
            thread->queued = thread->busy = false;
            thread->state = THREAD_READY;
            thread->ordering.marks |= MARK_BARRIER;
            kernel_blocked_count--;
        }
        if (!several || sleepers_cpu_time() == cpu_time) return;
    }
}

bool kernel_blocked_may_wake(bool counts_signals) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_IN_KERNEL &&
            (!task_waits_forever(0, thread->tid, !counts_signals) || LOAD(thread->queued)))
            return true;
    }
    return admission_is_requested();
}

void await_signal_delivery(void) {
    EACH_LIVE(thread) {
        if (thread == self || thread->state == THREAD_IN_KERNEL) continue;
        while (!LOAD(thread->tid)) SYS(SYS_sched_yield);
        await_sleep(thread->tid, NULL);
    }
}
