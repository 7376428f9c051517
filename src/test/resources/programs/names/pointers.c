// A pointer is cleared between its test and its use. The argument chooses what it points to.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct slot {
    long id, uses;
};
struct slot slots[3];
void *volatile current;

static void *clear(void *unused) {
    current = NULL;
    return unused;
}

int main(int count, char **words) {
    struct slot mine = {0};
    struct slot *block = calloc(1, sizeof *block);
    const char *kind = words[count - 1];
    current = !strcmp(kind, "global")  ? (void *)&slots[1].uses
              : !strcmp(kind, "heap")  ? (void *)block
              : !strcmp(kind, "stack") ? (void *)&mine
                                       : (void *)clear;
    pthread_t thread;
    pthread_create(&thread, NULL, clear, NULL);
    if (current) {
        mine.id = *(volatile char *)current;
    }
    return pthread_join(thread, NULL);
}
