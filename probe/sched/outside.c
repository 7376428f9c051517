#include "sched/outside.h"

#include "detect/failure.h"
#include "ipc/client.h"
#include "sched/descriptors.h"
#include "sched/kernel_blocked.h"

#include <sys/wait.h>

bool has_real_time_actors;

static bool has_children(void) {
    siginfo_t child;
    return SYS(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) == 0;
}

bool outside_is_awaited(void) {
    if (has_real_time_actors) return true;
    EACH_LIVE(thread) if (thread->state == THREAD_BLOCKED && thread->wait.outside) return true;
    return false;
}

bool outside_may_wake(bool counts_signals) {
    return outside_is_awaited() || kernel_blocked_may_wake(counts_signals) || has_children() ||
           threads_unknown();
}

uint64_t outside_sleep(uint64_t length) {
    if (channel->tally.verdict) failure_report_stuck(channel->tally.verdict);
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    descriptors_sleep(length);
    uint64_t slept = sys_clock(CLOCK_MONOTONIC) - start;
    client_settle();
    return slept;
}
