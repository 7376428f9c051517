// A wait is guarded by `if`, so a wake-up with no signal gets through.
// expect: abort
// races: none
// says: after a spurious wake-up
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static int items;

static void *produce(void *unused) {
    pthread_mutex_lock(&lock);
    items++;
    pthread_cond_signal(&filled);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, produce, NULL);
    pthread_mutex_lock(&lock);
#ifdef CORRECTED
    while (!items) pthread_cond_wait(&filled, &lock);
#else
    if (!items) pthread_cond_wait(&filled, &lock);
#endif
    assert(items);
    pthread_mutex_unlock(&lock);
    return pthread_join(thread, NULL);
}
