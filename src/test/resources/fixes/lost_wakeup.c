// The narrowed version looks at the flag once more before it waits.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
int stopping;

static void *worker(void *unused) {
    pthread_mutex_lock(&lock);
    while (!stopping) {
        if (stopping) break; // in: narrowed
        pthread_cond_wait(&changed, &lock);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_mutex_lock(&lock); // in: fixed
    stopping = 1;
    pthread_mutex_unlock(&lock); // in: fixed
    pthread_cond_signal(&changed);
    pthread_join(thread, NULL);
}
