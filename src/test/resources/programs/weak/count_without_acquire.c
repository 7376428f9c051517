// The last owner frees the block with no acquire, so the other owner's write is not ordered before the free.
// expect: none-seen, use-after-free
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct shared {
    atomic_int owners;
    int results[2];
} *shared;

static void *use(void *side) {
    shared->results[side != NULL] = 1; // RACE
    if (atomic_fetch_sub_explicit(&shared->owners, 1, memory_order_release) == 1) // WEAK acq_rel
        free(shared); // RACE
    return side;
}

int main(void) {
    pthread_t a, b;
    shared = calloc(1, sizeof *shared);
    shared->owners = 2;
    pthread_create(&a, NULL, use, NULL);
    pthread_create(&b, NULL, use, &a);
    pthread_join(a, NULL);
    return pthread_join(b, NULL);
}
