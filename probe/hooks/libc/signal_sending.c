#include "hooks/libc/signal_sending.h"

#include "base/real.h"
#include "sched/descriptors.h"
#include "sched/kernel_blocked.h"
#include "sched/signal_landing.h"

#include <sys/pidfd.h>

// A signal costs a run far more than other steps do, since each thread is asked about it.
enum { WORK_OF_A_SIGNAL = 25000 };

// The object of every such step: it is the kernel that picks the thread.
static char any_signal;

static bool someone_lags_behind(void) {
    EACH_LIVE(thread) if (thread->deferred_count > MAX_DEFERRED_SIGNALS / 2) return true;
    return false;
}

void before_sending(int number, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_operation(thread, STEP_SYNC, &any_signal, pc);
    scheduler_step_done(thread);
    record_step(thread, SYNC_SENDS_SIGNAL);
    landing_note_source(thread, number, false);
    // Real-time signals are queued, and none may be lost.
    while (someone_lags_behind())
        wait_block(thread, (struct wait){.deadline = deadline_after(MILLISECOND)}, 0);
    // A thread that has only just been created must first be able to defer.
    EACH_LIVE(other) while (!LOAD(other->tid)) SYS(SYS_sched_yield);
    channel->tally.other_work += WORK_OF_A_SIGNAL;
    probe_leave(thread);
}

long after_sending(long result) {
    struct thread *thread = probe_enter();
    if (!thread) return result;
    await_signal_delivery();
    // The signal may be for a signalfd.
    descriptors_touched = true;
    scheduler_notice_change();
    probe_leave(thread);
    return result;
}

#define SENDING(name, parameters, arguments)                                                       \
    EXPORT int name parameters { return (int)SEND_SIGNAL(REAL(name) arguments, number, CALLER); }

SENDING(kill, (pid_t process, int number), (process, number))
SENDING(pthread_kill, (pthread_t handle, int number), (handle, number))
SENDING(killpg, (pid_t group, int number), (group, number))
SENDING(tgkill, (pid_t process, pid_t task, int number), (process, task, number))
SENDING(sigqueue, (pid_t process, int number, union sigval value), (process, number, value))
SENDING(pthread_sigqueue, (pthread_t handle, int number, union sigval value),
        (handle, number, value))
SENDING(pidfd_send_signal, (int process, int number, siginfo_t *signal, unsigned flags),
        (process, number, signal, flags))
