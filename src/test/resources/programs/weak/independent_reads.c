// Two readers see two stores in opposite orders. POWER allows that for acquire loads, and x86 not.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int flags[2];
static int saw_only_own[2];

static void *set(void *side) {
    flags[side != NULL] = 1;
    return side;
}

static void *look(void *side) {
    int own = side != NULL;
    int first = atomic_load_explicit(&flags[own], memory_order_acquire);   // WEAK seq_cst
    int second = atomic_load_explicit(&flags[!own], memory_order_acquire); // WEAK seq_cst
    saw_only_own[own] = first && !second;
    return side;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i < 2 ? set : look, i % 2 ? threads : NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    assert(!(saw_only_own[0] && saw_only_own[1]));
    return 0;
}
