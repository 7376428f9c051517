// The reader announces its pointer and checks it again, but its announcement may still be buffered.
// expect: use-after-free
// x86: yes
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static int *_Atomic current, *_Atomic hazard;
int seen;

static void *read_once(void *unused) {
    int *node = atomic_load(&current);
    atomic_store_explicit(&hazard, node, memory_order_release); // WEAK seq_cst
    if (node && node == atomic_load(&current)) seen = *node;
    atomic_store(&hazard, NULL);
    return unused;
}

int main(void) {
    pthread_t reader;
    current = calloc(1, sizeof(int));
    pthread_create(&reader, NULL, read_once, NULL);
    int *old = atomic_exchange(&current, NULL);
    if (atomic_load(&hazard) != old) free(old);
    return pthread_join(reader, NULL);
}
