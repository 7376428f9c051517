// A table grows by mremap, and a reader uses its old address outside the lock.
// expect: crash
// says: calls mremap
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long *table;

static void *look_up(void *unused) {
    pthread_mutex_lock(&lock);
    volatile long *entries = table;
#ifdef CORRECTED
    long entry = entries[3];
    pthread_mutex_unlock(&lock);
#else
    pthread_mutex_unlock(&lock);
    long entry = entries[3]; // RACE
#endif
    return (void *)entry;
}

int main(void) {
    pthread_t reader;
    table = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_create(&reader, NULL, look_up, NULL);
    pthread_mutex_lock(&lock);
    table = mremap(table, 4096, 1 << 20, MREMAP_MAYMOVE); // RACE
    pthread_mutex_unlock(&lock);
    return pthread_join(reader, NULL);
}
