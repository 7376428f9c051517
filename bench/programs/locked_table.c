// Bound by locks and the allocator: eight threads toggle keys in a striped hash table.
// Argument: tens of thousands of operations per thread.
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 8, BUCKETS = 4096, STRIPES = 64 };
struct item { struct item *next; unsigned key; };
static struct item *buckets[BUCKETS];
static pthread_mutex_t stripes[STRIPES];
static long operations;

static void toggle(unsigned key) {
    struct item **link = &buckets[key % BUCKETS];
    pthread_mutex_lock(&stripes[key % STRIPES]);
    while (*link && (*link)->key != key) link = &(*link)->next;
    struct item *found = *link;
    if (found) {
        *link = found->next;
    } else {
        *link = malloc(sizeof **link);
        **link = (struct item){.key = key};
    }
    pthread_mutex_unlock(&stripes[key % STRIPES]);
    free(found);
}

static void *work(void *seed) {
    unsigned state = (unsigned long)seed;
    for (long i = 0; i < operations; i++) toggle((state = state * 1103515245 + 12345) >> 17);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[THREADS];
    operations = (argc > 1 ? atol(argv[1]) : 1) * 10000;
    for (int i = 0; i < STRIPES; i++) pthread_mutex_init(&stripes[i], NULL);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return 0;
}
