// The consumer frees a slot without release, so its read is not ordered before the producer's next write.
// expect: none-seen
#include <pthread.h>
#include <stdatomic.h>

enum { SLOTS = 2, ITEMS = 6 };
static atomic_uint head, tail;
int slots[SLOTS], last;

static void *consume(void *unused) {
    for (unsigned next = 0; next < ITEMS; next++) {
        while (atomic_load_explicit(&head, memory_order_acquire) == next) {}
        last = slots[next % SLOTS]; // RACE
        atomic_store_explicit(&tail, next + 1, memory_order_relaxed); // WEAK release
    }
    return unused;
}

int main(void) {
    pthread_t consumer;
    pthread_create(&consumer, NULL, consume, NULL);
    for (unsigned next = 0; next < ITEMS; next++) {
        while (next - atomic_load_explicit(&tail, memory_order_acquire) == SLOTS) {}
        slots[next % SLOTS] = next; // RACE
        atomic_store_explicit(&head, next + 1, memory_order_release);
    }
    return pthread_join(consumer, NULL);
}
