// The semaphore is initialised after its poster has started, which can lose the post.
// expect: deadlock
#include <pthread.h>
#include <semaphore.h>

static sem_t ready;

static void *announce(void *unused) {
    sem_post(&ready); // RACE
    return unused;
}

int main(void) {
    pthread_t thread;
#ifdef CORRECTED
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, announce, NULL);
#else
    pthread_create(&thread, NULL, announce, NULL);
    sem_init(&ready, 0, 0); // RACE
#endif
    sem_wait(&ready);
    return pthread_join(thread, NULL);
}
