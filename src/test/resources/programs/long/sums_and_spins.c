// Three threads add to a table on the heap, in part under a lock, and spin between the rounds.
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 3, ROUNDS = 8, CELLS = 1000 };

static volatile long *cells;
static volatile int arrived;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *unused) {
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < CELLS; i++) cells[i] += round;
        pthread_mutex_lock(&lock);
        for (int i = 0; i < CELLS / 10; i++) cells[i]--;
        arrived++;
        pthread_mutex_unlock(&lock);
        while (arrived < round * THREADS) {}
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    cells = calloc(CELLS, sizeof *cells);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return 0;
}
