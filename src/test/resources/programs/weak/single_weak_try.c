// One of two threads must claim the job, but a weak compare-and-swap may fail for no reason.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int claimed, done;

static void *claim(void *unused) {
    int unclaimed = 0;
    if (atomic_compare_exchange_weak(&claimed, &unclaimed, 1)) done++; // WEAK strong
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, claim, NULL);
    claim(NULL);
    pthread_join(thread, NULL);
    assert(done == 1);
    return 0;
}
