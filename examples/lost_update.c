// An increment is a read and then a write. Nothing crashes, but the printed total can be wrong.
// expect: output-differs
#include <pthread.h>
#include <stdio.h>

static long total;

static void *count(void *unused) {
    for (int i = 0; i < 1000; i++) total++; // RACE
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, count, NULL);
    pthread_create(&b, NULL, count, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("%ld\n", total);
}
