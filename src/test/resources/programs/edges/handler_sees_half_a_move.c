// One thread moves an amount between two totals, and a profiling timer checks their sum.
// expect: abort
#include <assert.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static struct {
    long here, there;
} totals = {100, 0};

static void on_tick(int unused) { assert(totals.here + totals.there == 100); }

__attribute__((noinline)) static void add(long *total, long amount) { *total += amount; }

int main(void) {
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGALRM);
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200000}, {0, 200000}}, NULL);
    for (int i = 0; i < 10; i++) {
#ifdef CORRECTED
        sigprocmask(SIG_BLOCK, &tick, NULL);
#endif
        add(&totals.here, -1);
        add(&totals.there, 1);
        sigprocmask(SIG_UNBLOCK, &tick, NULL);
        usleep(100);
    }
    return 0;
}
