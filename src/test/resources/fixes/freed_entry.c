// The narrowed version locks the first use of the entry, and leaves the second outside.
#include <pthread.h>
#include <stdlib.h>

struct entry { long value, hits; };
struct entry *cached;
long answer;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *reader(void *unused) {
    pthread_mutex_lock(&lock); // in: fixed narrowed
    struct entry *found = cached;
    if (found) answer = found->value;
    pthread_mutex_unlock(&lock); // in: narrowed
    if (found) found->hits = 1; // in: fixed narrowed
    pthread_mutex_unlock(&lock); // in: fixed
    return unused;
}

static void *evictor(void *unused) {
    pthread_mutex_lock(&lock); // in: fixed narrowed
    struct entry *old = cached;
    cached = NULL;
    free(old);
    pthread_mutex_unlock(&lock); // in: fixed narrowed
    return unused;
}

int main(void) {
    pthread_t a, b;
    cached = calloc(1, sizeof *cached);
    pthread_create(&a, NULL, reader, NULL);
    pthread_create(&b, NULL, evictor, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
