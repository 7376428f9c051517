// The flag is stored without release, so a reader that sees it may still see the old data.
// expect: abort
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int published;
int data;

static void *publish(void *unused) {
    data = 42; // RACE
    atomic_store_explicit(&published, 1, memory_order_relaxed); // WEAK release
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, publish, NULL);
    while (!atomic_load_explicit(&published, memory_order_acquire)) {}
    assert(data == 42); // RACE
    return pthread_join(thread, NULL);
}
