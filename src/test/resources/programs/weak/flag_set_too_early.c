// A stale value can fail it, but so can an order of threads. No memory order is to blame.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int is_ready, result;

static void *work(void *unused) {
    atomic_store_explicit(&result, 1, memory_order_relaxed);
    atomic_store_explicit(&is_ready, 1, memory_order_relaxed);
    atomic_store_explicit(&result, 0, memory_order_relaxed);
    atomic_store_explicit(&result, 2, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (!atomic_load_explicit(&is_ready, memory_order_relaxed)) {}
    assert(atomic_load_explicit(&result, memory_order_relaxed) != 0);
    return pthread_join(worker, NULL);
}
