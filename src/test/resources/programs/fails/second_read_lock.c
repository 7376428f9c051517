// A second read lock waits behind a writer, which waits for the first. A heartbeat goes on.
// expect: deadlock
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void *beat(void *unused) {
    for (;;) sleep(1);
    return unused;
}

static void *write_once(void *unused) {
    pthread_rwlock_wrlock(&lock);
    pthread_rwlock_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t heartbeat, writer;
    pthread_create(&heartbeat, NULL, beat, NULL);
    pthread_create(&writer, NULL, write_once, NULL);
    for (int i = 0; i < 2; i++) pthread_rwlock_rdlock(&lock);
    for (int i = 0; i < 2; i++) pthread_rwlock_unlock(&lock);
    return pthread_join(writer, NULL);
}
