// Two threads that do nothing. Starting them has the kernel allocate in bulk what it has just freed.
#include <pthread.h>

static void *idle(void *unused) { return unused; }

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, idle, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
