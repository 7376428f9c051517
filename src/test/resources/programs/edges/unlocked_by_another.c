// If the worker finds the flag set, it unlocks what main has locked.
// expect: mutex-misuse
// races: none
// says: unlock of another thread's mutex
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_shut;

static void *open_gate(void *unused) {
#ifndef CORRECTED
    if (is_shut) pthread_mutex_unlock(&gate);
#endif
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, open_gate, NULL);
    pthread_mutex_lock(&gate);
    is_shut = 1;
    return pthread_join(worker, NULL);
}
