// Uses the C library's locks, so that a static build contains them.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static int counts[3];

static void *work(void *unused) {
    pthread_mutex_lock(&mutex);
    counts[0]++;
    pthread_mutex_unlock(&mutex);
    pthread_rwlock_wrlock(&table);
    counts[1]++;
    pthread_rwlock_unlock(&table);
    pthread_spin_lock(&spin);
    counts[2]++;
    pthread_spin_unlock(&spin);
    pthread_rwlock_rdlock(&table);
    printf("%d\n", counts[1]);
    pthread_rwlock_unlock(&table);
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return pthread_join(other, NULL);
}
