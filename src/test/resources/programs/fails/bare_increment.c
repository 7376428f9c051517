// The textbook lost update. Without hooks, the increment is one instruction that reads and then writes.
// expect: abort
#include <assert.h>
#include <pthread.h>

long served;

static void *serve(void *unused) {
    served++; // RACE
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, serve, NULL);
    pthread_create(&b, NULL, serve, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    assert(served == 2);
    return 0;
}
