// The handler of a timer_create timer follows a pointer that is null for a moment.
// expect: crash
#include <signal.h>
#include <stddef.h>
#include <time.h>

static long counters[2];
static long *volatile active = counters;

static void on_tick(int unused) { ++*active; }

int main(void) {
    timer_t timer;
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGUSR2);
    signal(SIGUSR2, on_tick);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR2}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL);
#ifdef CORRECTED
    sigprocmask(SIG_BLOCK, &tick, NULL);
#endif
    active = NULL;
    active = counters + 1;
    sigprocmask(SIG_UNBLOCK, &tick, NULL);

    return nanosleep(&(struct timespec){0, 1000}, NULL);
}
