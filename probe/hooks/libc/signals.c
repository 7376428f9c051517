#include "hooks/libc/signals.h"

#include "base/kill.h"
#include "base/real.h"
#include "detect/child_deaths.h"
#include "detect/debugger.h"
#include "detect/failure.h"
#include "detect/stack_guard.h"
#include "hooks/libc/preparation.h"
#include "hooks/libc/waiting.h"
#include "ipc/processes.h"
#include "sched/interrupts.h"
#include "sched/points.h"
#include "sched/signal_landing.h"
#include "state/contexts.h"
#include "state/patches.h"

enum { WORK_OF_A_SYSTEM_CALL = 100 };

static struct sigaction program_actions[NSIG];
static bool is_prepared, has_own_signal_stack;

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
    kill_task(SYS(SYS_getpid), SYS(SYS_gettid), number);
}

static void defer(struct thread *thread, const siginfo_t *signal) {
    for (uint32_t i = 0; i < thread->deferred_count; i++)
        if (thread->deferred[i].si_signo == signal->si_signo && signal->si_signo < SIGRTMIN) return;
    if (thread->deferred_count == MAX_DEFERRED_SIGNALS) return;
    // They are delivered from the end, and real-time signals must keep their order.
    uint32_t place = thread->deferred_count++;
    for (; place > 0; place--) thread->deferred[place] = thread->deferred[place - 1];
    thread->deferred[place] = *signal;
    if (signal->si_signo == points_signal(thread)) STORE(thread->points.awaits_signal, false);
    STORE(thread->has_deferred, true);
}

// The deferred signals that a handler blocks must be queued before any that are sent while it runs.
static void queue_blocked(struct thread *thread) {
    if (!thread->deferred_count) return;
    sigset_t blocked;
    REAL(pthread_sigmask)(SIG_BLOCK, NULL, &blocked);
    uint32_t left = 0;
    for (uint32_t i = thread->deferred_count; i > 0; i--) {
        const siginfo_t *signal = &thread->deferred[i - 1];
        if (sigismember(&blocked, signal->si_signo))
            SYS(SYS_rt_tgsigqueueinfo, SYS(SYS_getpid), thread->tid, signal->si_signo, signal);
    }
    for (uint32_t i = 0; i < thread->deferred_count; i++)
        if (!sigismember(&blocked, thread->deferred[i].si_signo))
            thread->deferred[left++] = thread->deferred[i];
    thread->deferred_count = left;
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
        failure_report_stuck(channel->tally.verdict);
    }
    if (action.sa_handler == SIG_IGN) return;
    if (thread && is_fault(number) && signal->si_code <= 0 &&
        thread->blocked_faults >> number & 1) {
        thread->pending_faults |= 1ULL << number;
        return;
    }
    if (action.sa_handler == SIG_DFL) return die(number, signal, machine);
    bool is_own_fault = is_fault(number) && signal->si_code > 0;
    if (thread && thread->inside && !is_own_fault) return defer(thread, signal);
    if (action.sa_flags & SA_RESETHAND)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (thread) queue_blocked(thread);
    if (thread) stacks_note_signal_stack(thread, &((ucontext_t *)machine)->uc_stack);
    uint64_t blocked_faults = thread ? thread->blocked_faults : 0;
    // Some programs send a signal only for the barrier that it is.
    if (thread) thread->ordering.marks |= MARK_BARRIER;
    bool is_rival = thread && !is_own_fault && number != SIGABRT;
    struct handling outer = {0};
    if (is_rival)
        outer = landing_begin_handler(thread, number, (uintptr_t)__builtin_frame_address(0));
    action.sa_sigaction(number, signal, machine);
    if (is_rival) landing_end_handler(thread, outer);
    if (thread) thread->blocked_faults = blocked_faults;
    if (!(action.sa_flags & SA_RESTART)) handler_forbids_restart = true;
}

bool signal_is_handled(int number) {
    return program_actions[number].sa_handler != SIG_DFL &&
           program_actions[number].sa_handler != SIG_IGN;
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
        // The probe's own signal stack is for reports, and smaller than the thread's.
        if (!is_default && !is_fault(number) && !has_own_signal_stack)
            action.sa_flags &= ~SA_ONSTACK;
    }
    struct sigaction earlier = program_actions[number];
    program_actions[number] = *wanted;
    int result = REAL(sigaction)(number, &action, NULL);
    if (result < 0) program_actions[number] = earlier;
    has_signal_handlers |= result == 0 && !is_fault(number) && signal_is_handled(number);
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

// Takes them out of the set.
static uint64_t take_faults(sigset_t *set) {
    uint64_t faults = 0;
    for (int number = 1; number <= SIGSYS; number++) {
        if (!is_fault(number) || !sigismember(set, number)) continue;
        faults |= 1ULL << number;
        sigdelset(set, number);
    }
    return faults;
}

static void raise_unblocked_faults(struct thread *thread) {
    for (uint64_t due; (due = thread->pending_faults & ~thread->blocked_faults);) {
        int number = __builtin_ctzll(due);
        thread->pending_faults &= ~(1ULL << number);
        kill_task(SYS(SYS_getpid), thread->tid, number);
    }
}

// A fault that is blocked kills the process at once, with no report and no way back from a trap.
// So faults are blocked only in the mask that the program is shown.
EXPORT int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *earlier) {
    if (!is_prepared) return REAL(pthread_sigmask)(how, wanted, earlier);
    sigset_t allowed = wanted ? *wanted : (sigset_t){{0}};
    uint64_t faults = take_faults(&allowed), shown = self ? self->blocked_faults : 0;
    int error =
        REAL(pthread_sigmask)(how, wanted && how != SIG_UNBLOCK ? &allowed : wanted, earlier);
    if (error || !self) return error;
    // A loop of these has few steps, and must not keep a sleeper waiting for long.
    __atomic_add_fetch(&channel->tally.other_work, WORK_OF_A_SYSTEM_CALL, __ATOMIC_RELAXED);
    self->mask_changes += wanted != NULL;
    if (wanted)
        self->blocked_faults = how == SIG_SETMASK ? faults
                               : how == SIG_BLOCK ? shown | faults
                                                  : shown & ~faults;
    for (int number = 1; earlier && number <= SIGSYS; number++)
        if (shown >> number & 1) sigaddset(earlier, number);
    raise_unblocked_faults(self);
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *wanted, sigset_t *earlier) {
    int error = pthread_sigmask(how, wanted, earlier);
    return error ? fail_with(error) : 0;
}

static void move_handlers_to_signal_stack(void) {
    for (int number = 1; is_prepared && number < NSIG; number++) {
        struct sigaction action;
        if ((program_actions[number].sa_flags & SA_ONSTACK) &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            install(number, &action);
    }
}

// Where the program has no signal stack, the probe has its own, to report an overflow from.
EXPORT int sigaltstack(const stack_t *wanted, stack_t *earlier) {
    stack_t old;
    if (REAL(sigaltstack)(wanted, &old) < 0) return -1;
    struct thread *thread = self;
    if (wanted && (wanted->ss_flags & SS_DISABLE)) {
        if (thread) REAL(sigaltstack)
        (&(stack_t){thread->signal_stack, 0, sizeof thread->signal_stack}, NULL);
    } else if (wanted && !has_own_signal_stack) {
        has_own_signal_stack = true;
        move_handlers_to_signal_stack();
    }
    if (thread && old.ss_sp == thread->signal_stack) old = (stack_t){.ss_flags = SS_DISABLE};
    if (earlier) *earlier = old;
    return 0;
}
