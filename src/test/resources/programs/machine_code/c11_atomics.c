// Atomic loads and stores that compile to plain moves. With RACY, plain variables lie beside them.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PUBLISH(object, value) atomic_store_explicit(object, value, memory_order_release)

struct slot {
    long plain;
    atomic_long sequence;
};

struct slot slots[4];
atomic_int progress, last_worker;
static int untyped;

static void *produce(void *shared) {
    struct slot *on_heap = shared;
    atomic_store_explicit(&on_heap->sequence, 1, memory_order_release);
    __atomic_store_n(&untyped, 1, __ATOMIC_RELAXED);
    PUBLISH(&slots[2].sequence, 1);
    PUBLISH(&progress, atomic_load_explicit(&progress, memory_order_relaxed) + 1);
    PUBLISH(&last_worker, 1);
#ifdef RACY
    slots[2].plain = 1;
#endif
    return NULL;
}

int main(void) {
    struct slot *on_heap = calloc(1, sizeof *on_heap);
    pthread_t producer;
    pthread_create(&producer, NULL, produce, on_heap);
    volatile long seen = on_heap->sequence;
    seen += __atomic_load_n(&untyped, __ATOMIC_RELAXED);
    seen += slots[2].sequence;
    seen += progress;
    PUBLISH(&last_worker, 0);
    seen += slots[2].plain;
    return pthread_join(producer, NULL);
}
