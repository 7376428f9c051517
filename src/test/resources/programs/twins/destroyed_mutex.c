// The flag is set before the unlock, so the mutex can be destroyed while it is in use.
// expect: none-seen
// says: destroys the object
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t done;

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
#ifdef CORRECTED
    pthread_mutex_unlock(&lock);
    sem_post(&done);
#else
    sem_post(&done);
    pthread_mutex_unlock(&lock); // RACE
#endif
    return unused;
}

int main(void) {
    pthread_t thread;
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, work, NULL);
    sem_wait(&done);
    sem_destroy(&done);
    pthread_mutex_destroy(&lock); // RACE
    return pthread_join(thread, NULL);
}
