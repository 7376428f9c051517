// scale KIND SIZE: work of one kind and size, and then a race that can crash.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t everyone;
static long size, table[64];
static char *memory;
static int target, *volatile pointer = &target;

static void count(long times) {
    for (long i = 0; i < times; i++) {
        pthread_mutex_lock(&lock);
        table[i % 64]++;
        pthread_mutex_unlock(&lock);
    }
}

static void *run_long(void *half) {
    count(size / 2);
    return half;
}

static void *run_among_many(void *half) {
    pthread_barrier_wait(&everyone);
    count(10);
    return half;
}

// Fills its own half, and then reads each page of the other.
static void *share_memory(void *half) {
    long bytes = size << 19, own = (long)half;
    memset(memory + own * bytes, 1, bytes);
    pthread_barrier_wait(&everyone);
    long sum = 0;
    for (long at = 0; at < bytes; at += 4096) sum += memory[(1 - own) * bytes + at];
    return (void *)sum;
}

static void *race(void *half) {
    if (half) {
        pointer = NULL;
    } else if (pointer) {
        ++*pointer;
    }
    return NULL;
}

static void run(long count, void *(*routine)(void *)) {
    pthread_t threads[count];
    pthread_barrier_init(&everyone, NULL, count);
    for (long i = 0; i < count; i++) pthread_create(&threads[i], NULL, routine, (void *)(i % 2));
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&everyone);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    size = atol(argv[2]);
    if (!strcmp(argv[1], "length")) run(2, run_long);
    if (!strcmp(argv[1], "threads")) run(size, run_among_many);
    if (!strcmp(argv[1], "memory")) {
        memory = malloc(size << 20);
        run(2, share_memory);
        free(memory);
    }
    run(2, race);
    return 0;
}
