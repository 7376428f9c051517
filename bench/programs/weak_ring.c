// Nearly every step is a weak atomic: two pairs of threads pass numbers through rings, and count them.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#ifndef ITEMS
#define ITEMS 100000
#endif

enum { PAIRS = 2, SLOTS = 1024 };

static struct ring {
    _Alignas(64) atomic_uint head;
    _Alignas(64) atomic_uint tail;
    unsigned slots[SLOTS];
    unsigned long sum;
} rings[PAIRS];
static atomic_ulong moved;

static void *produce(void *argument) {
    struct ring *ring = argument;
    for (unsigned next = 0; next < ITEMS; next++) {
        while (next - atomic_load_explicit(&ring->tail, memory_order_acquire) == SLOTS) sched_yield();
        ring->slots[next % SLOTS] = next;
        atomic_store_explicit(&ring->head, next + 1, memory_order_release);
        atomic_fetch_add_explicit(&moved, 1, memory_order_relaxed);
    }
    return NULL;
}

static void *consume(void *argument) {
    struct ring *ring = argument;
    unsigned long sum = 0;
    for (unsigned next = 0; next < ITEMS; next++) {
        while (atomic_load_explicit(&ring->head, memory_order_acquire) == next) sched_yield();
        sum += ring->slots[next % SLOTS];
        atomic_store_explicit(&ring->tail, next + 1, memory_order_release);
        atomic_fetch_add_explicit(&moved, 1, memory_order_relaxed);
    }
    ring->sum = sum;
    return NULL;
}

int main(void) {
    pthread_t threads[2 * PAIRS];
    for (int i = 0; i < 2 * PAIRS; i++)
        pthread_create(&threads[i], NULL, i % 2 ? consume : produce, &rings[i / 2]);
    for (int i = 0; i < 2 * PAIRS; i++) pthread_join(threads[i], NULL);
    return rings[0].sum != rings[1].sum || moved != 2UL * PAIRS * ITEMS;
}
