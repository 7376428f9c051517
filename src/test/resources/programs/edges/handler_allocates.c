// A handler allocates, and may have interrupted the allocator.
// expect: deadlock
// races: none
// says: the C library's lock
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t is_stopping;

static void use_heap(void) {
    void *volatile block = malloc(5000);
    free(block);
}

static void on_stop(int unused) {
#ifndef CORRECTED
    use_heap();
#endif
    is_stopping = 1;
}

static void *work(void *unused) {
    while (!is_stopping) {
        use_heap();
        usleep(300);
    }
    return unused;
}

int main(void) {
    pthread_t worker;
    signal(SIGTERM, on_stop);
    pthread_create(&worker, NULL, work, NULL);
    usleep(1000);
    pthread_kill(worker, SIGTERM);
    return pthread_join(worker, NULL);
}
