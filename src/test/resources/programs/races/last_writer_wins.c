// Which of two unlocked writes comes last decides what is printed.
// expect: output-differs
#include <pthread.h>
#include <stdio.h>

long winner;

static void *claim(void *id) {
    winner = (long)id; // RACE
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, claim, (void *)1);
    pthread_create(&b, NULL, claim, (void *)2);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("%ld\n", winner);
}
