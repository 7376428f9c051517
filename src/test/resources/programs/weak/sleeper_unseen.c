// The producer posts only if it sees a sleeper. With no full fence, each side can miss the other's store.
// expect: deadlock
// x86: yes
// races: none
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static atomic_int jobs, sleepers;
static sem_t wake;

static void *worker(void *unused) {
    atomic_store_explicit(&sleepers, 1, memory_order_release); // WEAK seq_cst
    if (!atomic_load_explicit(&jobs, memory_order_acquire)) sem_wait(&wake); // WEAK seq_cst
    return unused;
}

int main(void) {
    pthread_t thread;
    sem_init(&wake, 0, 0);
    pthread_create(&thread, NULL, worker, NULL);
    atomic_store_explicit(&jobs, 1, memory_order_release); // WEAK seq_cst
    if (atomic_load_explicit(&sleepers, memory_order_acquire)) sem_post(&wake); // WEAK seq_cst
    return pthread_join(thread, NULL);
}
