// Watchdogs whose handlers print and abort. No real run lasts until they expire.
// expect: nothing
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static atomic_int done;

static void give_up(int signal) {
    printf("timed out with signal %d\n", signal);
    abort();
}

static void *work(void *unused) {
    printf("working\n");
    done++;
    return unused;
}

static void test(void) {
    pthread_t workers[2];
    for (int i = 0; i < 2; i++) pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++) pthread_join(workers[i], NULL);
}

int main(void) {
    timer_t timer;
    signal(SIGALRM, give_up);
    signal(SIGUSR1, give_up);
    alarm(2);
    test();
    setitimer(ITIMER_REAL, &(struct itimerval){{3, 0}, {3, 0}}, NULL);
    test();
    alarm(0);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{30, 0}, {30, 0}}, NULL);
    test();
    return done != 6;
}
