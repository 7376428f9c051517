// One side uses the whole word, and the other its upper half.
// expect: nothing
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

static union {
    uint64_t whole;
    uint32_t halves[2];
} word;
static atomic_int steps;
int data;

static void *publish(void *unused) {
    data = 42;
    atomic_store_explicit(&steps, 1, memory_order_relaxed);
    __atomic_store_n(&word.whole, 1ULL << 32, __ATOMIC_RELEASE);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, publish, NULL);
    while (!__atomic_load_n(&word.halves[1], __ATOMIC_ACQUIRE)) {}
    assert(atomic_load_explicit(&steps, memory_order_relaxed) == 1 && data == 42);
    return pthread_join(thread, NULL);
}
