// The alarm can land between the test of its flag and the pause, which then never ends.
// expect: hang
// races: none
// says: when SIGALRM lands at one step
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t has_rung;

static void on_alarm(int unused) { has_rung = 1; }

int main(void) {
    sigset_t alarm_only, earlier;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, on_alarm);
#ifdef CORRECTED
    sigprocmask(SIG_BLOCK, &alarm_only, &earlier);
    alarm(1);
    while (!has_rung) sigsuspend(&earlier);
#else
    alarm(1);
    while (!has_rung) pause();
#endif
    return 0;
}
