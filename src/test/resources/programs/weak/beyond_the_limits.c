// More threads than lanes, more stores than are kept, and more atomics than have a history.
// expect: nothing
// runs: 12
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 20, SLOTS = 70000 };
static atomic_int is_filled[SLOTS], turn;
int slots[SLOTS], total;

static void *take_turn(void *number) {
    while (atomic_load_explicit(&turn, memory_order_acquire) != (long)number) sched_yield();
    total++;
    atomic_store_explicit(&turn, (int)(long)number + 1, memory_order_release);
    return number;
}

static void *fill(void *unused) {
    for (int i = 0; i < SLOTS; i++) {
        slots[i] = i;
        atomic_store_explicit(&is_filled[i], 1, memory_order_release);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, take_turn, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    pthread_create(threads, NULL, fill, NULL);
    for (int i = 0; i < SLOTS; i++) {
        while (!atomic_load_explicit(&is_filled[i], memory_order_acquire)) {}
        assert(slots[i] == i && total == THREADS);
    }
    return pthread_join(threads[0], NULL);
}
