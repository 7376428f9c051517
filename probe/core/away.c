#include "core/away.h"

#include "core/tasks.h"

enum { YIELDS_BEFORE_SLEEPING = 20 };

uint32_t away_count;

static struct thread *newcomers[MAX_LIVE_THREADS];
static uint32_t newcomer_count;
static bool newcomers_latch;

void away_adopt(struct thread *thread) {
    latch_take(&newcomers_latch);
    newcomers[newcomer_count] = thread;
    STORE(newcomer_count, newcomer_count + 1);
    latch_drop(&newcomers_latch);
}

void away_forget_all(void) {
    away_count = newcomer_count = 0;
    newcomers_latch = false;
}

static void admit_newcomers(void) {
    latch_take(&newcomers_latch);
    for (uint32_t i = 0; i < newcomer_count; i++) thread_announce(newcomers[i], NULL);
    newcomer_count = 0;
    latch_drop(&newcomers_latch);
}

static bool is_on_its_way(pid_t task) {
    char state = task_state(0, task);
    return state == 'R' || state == 'D' || state == 't';
}

// Returns false if the task is still computing after BUSY_AFTER.
static bool await_rest(pid_t task, const bool *arrived) {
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
        if (thread->state == THREAD_AWAY && !thread->busy && !LOAD(thread->queued))
            total += task_cpu_time(thread->tid);
    }
    return total;
}

void away_settle(void) {
    if (UNLIKELY(LOAD(newcomer_count))) admit_newcomers();
    // One away thread can wake another behind the scan, so it repeats until none has run.
    for (int scans = 0; away_count > 0 && scans < 1000; scans++) {
        bool several = away_count > 1;
        uint64_t cpu_time = several ? sleepers_cpu_time() : 0;
        EACH_LIVE(thread) {
            if (thread->state != THREAD_AWAY) continue;
            if (!thread->busy) thread->busy = !await_rest(thread->tid, &thread->queued);
            if (!LOAD(thread->queued)) continue;
            thread->queued = thread->busy = false;
            thread->state = THREAD_READY;
            away_count--;
        }
        if (!several || sleepers_cpu_time() == cpu_time) return;
    }
}

bool away_may_return(void) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_AWAY &&
            (!task_waits_forever(0, thread->tid) || LOAD(thread->queued)))
            return true;
    }
    return LOAD(newcomer_count) > 0;
}

bool away_may_return_by_itself(void) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_AWAY &&
            (!task_needs_other_task(thread->tid) || LOAD(thread->queued)))
            return true;
    }
    return LOAD(newcomer_count) > 0;
}

void await_signal_delivery(void) {
    EACH_LIVE(thread) {
        if (thread == self || thread->state == THREAD_AWAY) continue;
        while (!LOAD(thread->tid)) SYS(SYS_sched_yield);
        await_rest(thread->tid, NULL);
    }
}
