// The standard lets a store stay unseen for a while, but no machine takes a tenth of a second.
// expect: nothing
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int result, is_done;

static void *work(void *unused) {
    atomic_store_explicit(&result, 1, memory_order_relaxed);
    atomic_store_explicit(&is_done, 1, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (!atomic_load_explicit(&is_done, memory_order_relaxed)) {}
    usleep(100000);
    assert(atomic_load_explicit(&result, memory_order_relaxed));
    return pthread_join(worker, NULL);
}
