// Threads wait by yielding, by napping and by watching the clock, while another sleeps a second.
// expect: nothing
// runs: 30
// without-source: the flag may be reported, with no effect
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_int ready;
int data;

static void *await(void *manner) {
    for (time_t start = time(NULL); !ready;) {
        if ((long)manner == 0) sched_yield();
        if ((long)manner == 1) usleep(1000);
        if ((long)manner == 2) assert(time(NULL) - start < 60);
    }
    assert(data == 1);
    return NULL;
}

int main(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) pthread_create(&threads[i], NULL, await, (void *)i);
    sleep(1);
    data = 1;
    ready = 1;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}
