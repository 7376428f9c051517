#include "libc/signals.h"

#include "core/away.h"
#include "core/contexts.h"
#include "core/deaths.h"
#include "core/debugger.h"
#include "core/failure.h"
#include "core/interrupts.h"
#include "core/processes.h"
#include "core/scheduler.h"
#include "core/turn.h"
#include "libc/monitor.h"
#include "libc/real.h"
#include "patched/patches.h"

#include <errno.h>

static struct sigaction program_actions[NSIG];
static bool is_prepared;

static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS;
}

static bool is_reported(int number) {
    return is_fault(number) || number == SIGABRT || number == VERDICT_SIGNAL;
}

static void die(int number, siginfo_t *signal, void *machine) {
    if (controlled && self && !death_is_imposed(signal)) {
        // The unwind tables know only the old code.
        greg_t *registers = ((ucontext_t *)machine)->uc_mcontext.gregs;
        registers[REG_RIP] = (greg_t)patches_original_of(registers[REG_RIP]);
        frames_drop_returned(self, registers[REG_RSP]);
        probe_enter();
        debugger_note_signal(signal, machine);
        if (is_reported(number)) failure_report_signal(self, signal, machine);
    }
    REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (controlled && self && debugger && !processes_is_child()) debugger_at_end();
    SYS(SYS_tgkill, SYS(SYS_getpid), SYS(SYS_gettid), number);
}

static void defer(struct thread *thread, const siginfo_t *signal) {
    for (uint32_t i = 0; i < thread->deferred_count; i++)
        if (thread->deferred[i].si_signo == signal->si_signo && signal->si_signo < SIGRTMIN) return;
    if (thread->deferred_count == MAX_DEFERRED_SIGNALS) return;
    thread->deferred[thread->deferred_count++] = *signal;
    STORE(thread->has_deferred, true);
}

// Old code that no jump leads out of is filled with traps.
static bool resumes_in_copy(ucontext_t *machine) {
    greg_t *next = &machine->uc_mcontext.gregs[REG_RIP];
    uintptr_t copied = patches_resume_after_trap(*next - 1);
    if (copied) *next = (greg_t)copied;
    return copied;
}

static void on_signal(int number, siginfo_t *signal, void *machine) {
    if (debugger_has_seen_end) channel_end_run();
    if (number == SIGTRAP && signal->si_code == SI_KERNEL && resumes_in_copy(machine)) return;
    if (interrupts_take_sample(signal, machine)) return;
    struct sigaction action = program_actions[number];
    struct thread *thread = self;
    if (number == VERDICT_SIGNAL && controlled && channel->tally.verdict) {
        if (!probe_enter()) return;
        debugger_note_signal(signal, machine);
        failure_report_verdict(thread);
    }
    if (action.sa_handler == SIG_IGN) return;
    if (action.sa_handler == SIG_DFL) return die(number, signal, machine);
    if (thread && thread->inside && !(is_fault(number) && signal->si_code > 0))
        return defer(thread, signal);
    if (action.sa_flags & SA_RESETHAND)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!(action.sa_flags & SA_RESTART)) handler_forbids_restart = true;
    action.sa_sigaction(number, signal, machine);
}

static int install(int number, const struct sigaction *wanted) {
    struct sigaction action = *wanted;
    bool is_default = action.sa_handler == SIG_DFL;
    sigdelset(&action.sa_mask, SIGTRAP);
    bool is_awaited =
        is_reported(number) || (debugger && debugger->fatal_signal == (uint64_t)number);
    if (number == SIGTRAP || (is_default ? is_awaited : action.sa_handler != SIG_IGN)) {
        action.sa_sigaction = on_signal;
        action.sa_flags &= (int)~SA_RESETHAND;
        action.sa_flags |= SA_SIGINFO | (is_default ? SA_ONSTACK | SA_RESTART : 0) |
                           (number == SIGTRAP ? SA_NODEFER : 0);
    }
    struct sigaction earlier = program_actions[number];
    program_actions[number] = *wanted;
    int result = REAL(sigaction)(number, &action, NULL);
    if (result < 0) program_actions[number] = earlier;
    return result;
}

void signals_prepare(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (REAL(sigaction)(number, NULL, &action) == 0) install(number, &action);
    }
    is_prepared = true;
}

EXPORT int sigaction(int number, const struct sigaction *wanted, struct sigaction *earlier) {
    if (!is_prepared) return REAL(sigaction)(number, wanted, earlier);
    struct sigaction old;
    if (REAL(sigaction)(number, NULL, &old) < 0) return -1;
    if (old.sa_sigaction == on_signal) old = program_actions[number];
    if (wanted && install(number, wanted) < 0) return -1;
    if (earlier) *earlier = old;
    return 0;
}

// A fault that is blocked kills the process at once, with no report and no way back from a trap.
EXPORT int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *earlier) {
    if (!is_prepared || !wanted || how == SIG_UNBLOCK)
        return REAL(pthread_sigmask)(how, wanted, earlier);
    sigset_t allowed = *wanted;
    for (int number = 1; number < SIGRTMIN; number++)
        if (is_fault(number)) sigdelset(&allowed, number);
    return REAL(pthread_sigmask)(how, &allowed, earlier);
}

EXPORT int sigprocmask(int how, const sigset_t *wanted, sigset_t *earlier) {
    int error = pthread_sigmask(how, wanted, earlier);
    if (error) errno = error;
    return error ? -1 : 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags}, earlier;
    return sigaction(number, &wanted, &earlier) < 0 ? SIG_ERR : earlier.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return set_handler(number, handler, SA_RESTART);
}

// What signal() means in strict ISO C.
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

static void before_sending(uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_instant(thread, STEP_SYNC, program_actions, pc);
    // A thread that has only just been created must first be able to defer.
    await_signal_delivery();
    probe_leave(thread);
}

static int after_sending(int result) {
    struct thread *thread = probe_enter();
    if (!thread) return result;
    await_signal_delivery();
    scheduler_notice_change();
    probe_leave(thread);
    return result;
}

EXPORT int kill(pid_t process, int number) {
    before_sending(CALLER);
    return after_sending(REAL(kill)(process, number));
}

EXPORT int pthread_kill(pthread_t handle, int number) {
    before_sending(CALLER);
    return after_sending(REAL(pthread_kill)(handle, number));
}
