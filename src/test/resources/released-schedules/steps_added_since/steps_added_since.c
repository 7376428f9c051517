// Two threads add to one counter with no lock. Each first calls sigqueue, which is a step now and
// was none in 0.1.0. So the switches that 0.1.0 saves no longer fit.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static volatile int counter;

static void *add(void *unused) {
    for (int i = 0; i < 3; i++) sigqueue(getpid(), 0, (union sigval){0});
    int seen = counter;
    counter = seen + 1;
    return unused;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    assert(counter == 2);
}
