// signal() and its kin. glibc's own would go round the probe's sigaction.
#include "hooks/libc/waiting.h"

static sigset_t interrupting;

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags}, earlier;
    if (handler == SIG_ERR) errno = EINVAL;
    if (handler == SIG_ERR || sigaction(number, &wanted, &earlier) < 0) return SIG_ERR;
    return earlier.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return set_handler(number, handler, sigismember(&interrupting, number) ? 0 : SA_RESTART);
}

ALIAS(bsd_signal, signal) __THROW;
ALIAS(ssignal, signal);

// What signal() means in strict ISO C.
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

ALIAS(sysv_signal, __sysv_signal);

EXPORT int siginterrupt(int number, int interrupts) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) < 0) return -1;
    (interrupts ? sigaddset : sigdelset)(&interrupting, number);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

// What sigpause() means in POSIX.
EXPORT int __xpg_sigpause(int number) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigdelset(&mask, number) < 0 ? -1 : sigsuspend(&mask);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler) {
    bool holds = handler == SIG_HOLD;
    struct sigaction wanted = {.sa_handler = handler}, earlier;
    sigset_t one, blocked;
    sigemptyset(&one);
    if (sigaddset(&one, number) < 0 || sigaction(number, holds ? NULL : &wanted, &earlier) < 0)
        return SIG_ERR;
    sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked);
    return sigismember(&blocked, number) ? SIG_HOLD : earlier.sa_handler;
}
