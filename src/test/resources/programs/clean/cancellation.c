// Threads are cancelled in a condition wait, a sleep and a read; their cleanup handlers run.
// expect: nothing
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int ends[2];
static atomic_int cleaned;

static void clean(void *mutex) {
    if (mutex) pthread_mutex_unlock(mutex);
    cleaned++;
}

static void *in_wait(void *unused) {
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(clean, &lock);
    for (;;) pthread_cond_wait(&never, &lock);
    pthread_cleanup_pop(0);
    return unused;
}

static void *in_call(void *reads) {
    char byte;
    pthread_cleanup_push(clean, NULL);
    while (reads ? read(ends[0], &byte, 1) : sleep(1000) + 1) {}
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    pthread_t threads[3];
    assert(pipe(ends) == 0);
    pthread_create(&threads[0], NULL, in_wait, NULL);
    pthread_create(&threads[1], NULL, in_call, NULL);
    pthread_create(&threads[2], NULL, in_call, ends);
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_cancel(threads[i]);
        pthread_join(threads[i], &result);
        assert(result == PTHREAD_CANCELED);
    }
    assert(cleaned == 3 && pthread_mutex_trylock(&lock) == 0);
}
