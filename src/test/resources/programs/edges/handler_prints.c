// A status timer prints to the stream that the interrupted code may be printing to.
// expect: deadlock
// races: none
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static void on_tick(int unused) {
#ifdef CORRECTED
    if (write(STDERR_FILENO, ".", 1) < 0) _exit(1);
#else
    fputs("still here\n", stderr);
#endif
}

int main(int count, char **words) {
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
    for (int i = 0; i < 5; i++) fprintf(stderr, "item %d of %d\n", i, count);
    return 0;
}
