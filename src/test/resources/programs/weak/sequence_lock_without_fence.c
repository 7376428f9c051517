// The reader's fence should acquire. As it is, a new half may come with the old version.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_uint version, left, right;

static void *update(void *unused) {
    atomic_store_explicit(&version, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&left, 7, memory_order_relaxed);
    atomic_store_explicit(&right, 7, memory_order_relaxed);
    atomic_store_explicit(&version, 2, memory_order_release);
    return unused;
}

int main(void) {
    pthread_t writer;
    unsigned before, a, b;
    pthread_create(&writer, NULL, update, NULL);
    do {
        before = atomic_load_explicit(&version, memory_order_acquire);
        a = atomic_load_explicit(&left, memory_order_relaxed);
        b = atomic_load_explicit(&right, memory_order_relaxed);
        atomic_thread_fence(memory_order_release); // WEAK acq_rel
    } while (before % 2 || before != atomic_load_explicit(&version, memory_order_relaxed));
    assert(a == b);
    return pthread_join(writer, NULL);
}
