// Long private work, and then a check and an act in two critical sections.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 4096, ROUNDS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int stock = 1;

__attribute__((noinline)) static unsigned churn(void) {
    volatile unsigned *cells = calloc(CELLS, sizeof *cells);
    for (int round = 0; round < ROUNDS; round++)
        for (unsigned i = 1; i < CELLS; i++) cells[i] = cells[i] * 31 + cells[i - 1] + i;
    unsigned last = cells[CELLS - 1];
    free((void *)cells);
    return last;
}

static void *buy(void *unused) {
    printf("%u\n", churn());
    pthread_mutex_lock(&lock);
    int left = stock;
    pthread_mutex_unlock(&lock);
    if (!left) return unused;
    pthread_mutex_lock(&lock);
    assert(stock-- > 0);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, buy, NULL);
    buy(NULL);
    return pthread_join(thread, NULL);
}
