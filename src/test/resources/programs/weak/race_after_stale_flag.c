// Each thread enters unless the other wants to. Only a stale flag lets both in, and so race.
// expect: none-seen
// x86: yes
#include <pthread.h>
#include <stdatomic.h>

static atomic_int wants[2];
int last_in;

static void *enter_once(void *side) {
    int own = side != NULL;
    atomic_store_explicit(&wants[own], 1, memory_order_release); // WEAK seq_cst
    if (!wants[!own]) last_in = own;                             // RACE
    return side;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, enter_once, NULL);
    pthread_create(&b, NULL, enter_once, &a);
    pthread_join(a, NULL);
    return pthread_join(b, NULL);
}
