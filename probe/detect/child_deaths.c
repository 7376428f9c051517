#include "detect/child_deaths.h"

#include "base/kill.h"
#include "ipc/processes.h"
#include "state/thread.h"

bool death_is_imposed(const siginfo_t *signal) {
    if (!follows_children) return false;
    bool is_sent = signal->si_code <= 0 && signal->si_pid != SYS(SYS_getpid);
    return (is_sent && processes_is_child()) ||
           (self->inside && LOAD(own_place->state) != PROCESS_RUNNING);
}

_Noreturn static void die_of(int signal) {
    // The kernel's struct sigaction, with SIG_DFL.
    uint64_t by_default[4] = {0}, only = 1ULL << (signal - 1);
    SYS(SYS_rt_sigaction, signal, by_default, NULL, sizeof only);
    SYS(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, NULL, sizeof only);
    for (;;) kill_task(SYS(SYS_getpid), SYS(SYS_gettid), signal);
}

void death_submit(int signal) {
    if (!processes_is_child()) return;
    STORE(processes->death, DEATH_ASKED);
    processes_ask_deadheat(&processes->death, DEATH_ASKED);
    if (processes->death == DEATH_IS_SPARED) SYS(SYS_exit_group, 0);
    if (processes->death == DEATH_HAPPENS) die_of(signal);
}
