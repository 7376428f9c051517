// The narrowed version locks the read and the write, but apart.
#include <assert.h>
#include <pthread.h>

long served;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *unused) {
    pthread_mutex_lock(&lock); // in: fixed narrowed
    long before = served;
    pthread_mutex_unlock(&lock); // in: narrowed
    pthread_mutex_lock(&lock); // in: narrowed
    served = before + 1;
    pthread_mutex_unlock(&lock); // in: fixed narrowed
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, serve, NULL);
    pthread_create(&b, NULL, serve, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    assert(served == 2);
}
