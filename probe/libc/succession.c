#include "libc/succession.h"

#include "core/away.h"
#include "core/client.h"
#include "core/clock.h"
#include "core/contexts.h"
#include "core/modules.h"
#include "core/sites.h"
#include "core/tasks.h"
#include "core/turn.h"
#include "libc/process.h"
#include "patched/patches.h"

// A vacancy is charged to the clock in such large units that it seldom differs between runs.
#define VACANCY_UNIT (250 * MILLISECOND)

static struct {
    struct thread *thread; // null unless this process is an heir
    uint64_t number, since, clock;
    pid_t last_holder;
} vacancy;

static bool is_alone(const struct thread *thread) {
    return live_count == 1 && thread->index == 0 && thread->children == 0;
}

void succession_before_fork(void) {
    if (!client) return;
    vacancy.last_holder = 0;
    pid_t own = (pid_t)SYS(SYS_getpid);
    if (channel->plan.policy == POLICY_FREE) STORE(channel->run_pid, 0);
    if (!controlled || !self || !is_alone(self) || !probe_enter()) return;
    vacancy.thread = self;
    vacancy.since = sys_clock(CLOCK_MONOTONIC);
    vacancy.clock = clock_now();
    vacancy.last_holder = own;
    STORE(channel->run_pid, 0);
    STORE(client->run.vacancy, ++vacancy.number);
    process_leave_control();
}

static void claim(uint64_t time_passed) {
    struct thread *thread = vacancy.thread;
    uint64_t number = vacancy.number;
    if (!thread || !pthread_equal(thread->handle, pthread_self()) ||
        !__atomic_compare_exchange_n(&client->run.vacancy, &number, 0, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return;
    vacancy.thread = NULL;
    STORE(channel->run_pid, SYS(SYS_getpid));
    thread->tid = (pid_t)SYS(SYS_gettid);
    self = thread;
    controlled = true;
    process_pin();
    clock_advance(time_passed);
    frames_drop_returned(thread, (uintptr_t)__builtin_dwarf_cfa());
    if (modules_refresh()) sites_resolve();
    patches_refresh();
    client_settle();
    probe_leave(thread);
}

void succession_in_child(void) {
    if (!vacancy.last_holder) return;
    uint64_t give_up = sys_clock(CLOCK_MONOTONIC) + BUSY_AFTER;
    while (LOAD(client->run.vacancy) == vacancy.number && sys_clock(CLOCK_MONOTONIC) < give_up) {
        if (SYS(SYS_getppid) != vacancy.last_holder) return claim(0);
        if (task_state(vacancy.last_holder, vacancy.last_holder) == 'S') return;
        SYS(SYS_sched_yield);
    }
}

static uint64_t vacant_time(void) { return sys_clock(CLOCK_MONOTONIC) - vacancy.since; }

void succession_claim(void) {
    if (vacancy.thread) claim((vacant_time() / VACANCY_UNIT + 1) * VACANCY_UNIT);
}

void succession_shift(clockid_t clock, struct timespec *time) {
    if (vacancy.thread && clock_origin(clock) != NEVER)
        *time = to_timespec(clock_origin(clock) + vacancy.clock + vacant_time());
}
