#include "hooks/libc/daemon_handoff.h"

#include "hooks/binary/patching.h"
#include "hooks/libc/process.h"
#include "ipc/client.h"
#include "ipc/clock.h"
#include "ipc/tasks.h"
#include "sched/turn.h"
#include "state/contexts.h"
#include "state/modules.h"
#include "state/sites.h"

// The time with no process under control is charged to the clock in such large units that it seldom
// differs between runs.
#define HANDOFF_TIME_UNIT (250 * MILLISECOND)

static struct {
    struct thread *thread; // null unless this process may claim control
    uint64_t number, since, clock;
    pid_t last_holder;
} handoff;

static bool is_alone(const struct thread *thread) {
    return live_count == 1 && thread->index == 0 && thread->children == 0;
}

void daemon_handoff_before_fork(void) {
    if (!client) return;
    handoff.last_holder = 0;
    if (channel->plan.is_plain) STORE(channel->run_pid, 0);
    if (!controlled || !self || !is_alone(self) || !probe_enter()) return;
    handoff.thread = self;
    handoff.since = sys_clock(CLOCK_MONOTONIC);
    handoff.clock = clock_now();
    handoff.last_holder = (pid_t)SYS(SYS_getpid);
    STORE(channel->run_pid, 0);
    STORE(client->run.handoff, ++handoff.number);
    process_leave_control();
}

static void claim(uint64_t time_passed) {
    struct thread *thread = handoff.thread;
    if (!thread || !pthread_equal(thread->handle, pthread_self()) ||
        !COMPARE_AND_SWAP(client->run.handoff, handoff.number, 0))
        return;
    handoff.thread = NULL;
    STORE(channel->run_pid, SYS(SYS_getpid));
    thread->tid = (pid_t)SYS(SYS_gettid);
    self = thread;
    controlled = true;
    process_pin();
    clock_advance(time_passed);
    frames_drop_returned(thread, (uintptr_t)__builtin_dwarf_cfa());
    if (modules_refresh()) sites_resolve();
    patching_refresh();
    client_settle();
    probe_leave(thread);
}

void daemon_handoff_in_child(void) {
    if (!handoff.last_holder) return;
    uint64_t give_up = sys_clock(CLOCK_MONOTONIC) + BUSY_AFTER;
    while (LOAD(client->run.handoff) == handoff.number && sys_clock(CLOCK_MONOTONIC) < give_up) {
        if (SYS(SYS_getppid) != handoff.last_holder) return claim(0);
        if (task_state(handoff.last_holder, handoff.last_holder) == 'S') return;
        SYS(SYS_sched_yield);
    }
}

static uint64_t time_since_fork(void) { return sys_clock(CLOCK_MONOTONIC) - handoff.since; }

void daemon_handoff_claim(void) {
    if (handoff.thread) claim((time_since_fork() / HANDOFF_TIME_UNIT + 1) * HANDOFF_TIME_UNIT);
}

void daemon_handoff_shift(clockid_t clock, struct timespec *time) {
    if (handoff.thread && clock_origin(clock) != NEVER)
        *time = to_timespec(clock_origin(clock) + handoff.clock + time_since_fork());
}
