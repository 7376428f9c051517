// Main leaves through pthread_exit; detached threads with key destructors end the process.
// expect: nothing
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t key;
static int destroyed;

static void destroy(void *value) {
    pthread_mutex_lock(&lock);
    destroyed++;
    pthread_mutex_unlock(&lock);
    free(value);
}

static void check(void) {
    pthread_mutex_lock(&lock);
    if (destroyed != 2) abort();
    pthread_mutex_unlock(&lock);
}

static void *work(void *unused) {
    pthread_setspecific(key, malloc(8));
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_key_create(&key, destroy);
    atexit(check);
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_detach(thread);
    }
    pthread_exit(NULL);
}
