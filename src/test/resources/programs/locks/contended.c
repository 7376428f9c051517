// Two threads use each lock of own_locks.c, and each lock guards a counter of its own.
#define LIBRARY
#include "own_locks.c"

#include <pthread.h>

#ifndef ROUNDS
#define ROUNDS 3
#endif

static atomic_int words[4];
static atomic_bool flag;
static atomic_uint bits;
static struct ticket ticket;
static struct waiter *_Atomic tail;
static struct waiter nodes[3];
static struct waiter *_Atomic clh_tail = &nodes[0];
static struct place places[] = {{.mine = &nodes[1]}, {.mine = &nodes[2]}};
long counters[9];

#define UNDER(name, statement, ...)                                                                \
    name##_lock(__VA_ARGS__);                                                                      \
    statement;                                                                                     \
    name##_unlock(__VA_ARGS__)

static void *work(void *place) {
    struct waiter me;
    long seen = 0;
    for (int i = 0; i < ROUNDS; i++) {
        UNDER(tas, counters[0]++, &words[0]);
        UNDER(ttas, counters[1]++, &flag);
        UNDER(helper, counters[2]++, &words[1]);
        UNDER(bit, counters[3]++, &bits);
        UNDER(ticket, counters[4]++, &ticket);
        UNDER(mcs, counters[5]++, &tail, &me);
        UNDER(clh, counters[6]++, &clh_tail, place);
        UNDER(futex, counters[7]++, &words[2]);
        UNDER(writer, counters[8]++, &words[3]);
        UNDER(reader, seen += counters[8], &words[3]);
    }
    return (void *)seen;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, &places[i]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    return 0;
}
