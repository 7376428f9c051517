// Each side raises its flag and looks at the other's. Release and acquire let both see zero, also on x86.
// expect: abort
// x86: yes
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int wants[2], entered;

static void *try_to_enter(void *side) {
    int own = side != NULL;
    atomic_store_explicit(&wants[own], 1, memory_order_release); // WEAK seq_cst
    if (!atomic_load_explicit(&wants[!own], memory_order_acquire)) entered++; // WEAK seq_cst
    return side;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, try_to_enter, NULL);
    pthread_create(&b, NULL, try_to_enter, &a);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    assert(entered < 2);
    return 0;
}
