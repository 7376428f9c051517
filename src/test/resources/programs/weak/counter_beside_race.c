// The relaxed counter lies between the two writes in most runs, but no order of its would mend them.
// expect: none-seen
#include <pthread.h>
#include <stdatomic.h>

static atomic_int calls;
int last;

static void *note(void *side) {
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    last = side != NULL; // RACE
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    return side;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, note, NULL);
    pthread_create(&b, NULL, note, &a);
    pthread_join(a, NULL);
    return pthread_join(b, NULL);
}
