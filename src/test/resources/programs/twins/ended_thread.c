// A thread publishes a local, and may end before the reader has come.
// expect: use-after-return
#include <pthread.h>
#include <semaphore.h>

static sem_t published, copied;
static volatile long *shown;

static void *show(void *unused) {
    long value = 7;
    shown = &value;
    sem_post(&published);
#ifdef CORRECTED
    sem_wait(&copied);
#endif
    return unused;
}

int main(void) {
    pthread_t thread;
    sem_init(&published, 0, 0);
    sem_init(&copied, 0, 0);
    pthread_create(&thread, NULL, show, NULL);
    sem_wait(&published);
    long value = *shown;
    sem_post(&copied);
    return pthread_join(thread, NULL) || value < 0;
}
