// A handler counts in a plain int, which only a volatile sig_atomic_t may be. It also saves errno.
// expect: none-seen
// says: handler of SIGALRM
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef CORRECTED
volatile sig_atomic_t ticks;
#else
int ticks;
#endif

static void on_tick(int unused) {
    volatile int saved = errno;
    ticks = ticks + 1; // RACE
    *(volatile int *)&errno = saved;
}

int main(void) {
    signal(SIGALRM, on_tick);
    ualarm(1000, 1000);
    while (ticks < 3) { // RACE
        errno = 0;
        if (usleep(400) < 0 && errno != EINTR) return 1;
    }
    return 0;
}
