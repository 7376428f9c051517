// A mutex is destroyed by the thread that still holds it.
// expect: mutex-misuse
// races: none
// says: destruction of a locked mutex
#include <pthread.h>

static void *work(void *unused) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
#ifdef CORRECTED
    pthread_mutex_unlock(&lock);
#endif
    pthread_mutex_destroy(&lock);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    return pthread_join(worker, NULL);
}
