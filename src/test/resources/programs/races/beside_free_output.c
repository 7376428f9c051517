// The lines come in any order with or without the race, which must not get the blame.
// expect: none-seen
#include <pthread.h>
#include <stdio.h>

long greetings;

static void *greet(void *name) {
    printf("hello from %s\n", (char *)name);
    greetings++; // RACE
    printf("goodbye from %s\n", (char *)name);
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, greet, "a");
    pthread_create(&b, NULL, greet, "b");
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
