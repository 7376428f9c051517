// A mutex is unlocked twice. One that checks errors may be, since the call then fails.
// expect: mutex-misuse
// races: none
// says: unlock of an unlocked mutex
#define _GNU_SOURCE
#include <pthread.h>

#ifdef CORRECTED
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
#else
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
#endif

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    return pthread_join(worker, NULL);
}
