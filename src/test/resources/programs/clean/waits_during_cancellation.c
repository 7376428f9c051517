// The waits of a cleanup handler run their course, and a condition's handler has the mutex.
// expect: nothing
// runs: 60
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t posted;

static void *post_later(void *unused) {
    usleep(100);
    sem_post(&posted);
    return unused;
}

static void wait_for_helper(void *unused) {
    pthread_t helper;
    assert(usleep(10) == 0);
    pthread_create(&helper, NULL, post_later, unused);
    assert(pthread_join(helper, NULL) == 0 && sem_wait(&posted) == 0);
}

static void *cancel_itself(void *unused) {
    pthread_t helper;
    pthread_create(&helper, NULL, post_later, NULL);
    pthread_cancel(pthread_self());
    // This is no cancellation point.
    while (pthread_tryjoin_np(helper, NULL) == EBUSY) sched_yield();
    assert(sem_trywait(&posted) == 0);
    pthread_cleanup_push(wait_for_helper, NULL);
    pthread_testcancel();
    pthread_cleanup_pop(0);
    return unused;
}

static void *exit_early(void *unused) {
    pthread_cleanup_push(wait_for_helper, NULL);
    pthread_exit(PTHREAD_CANCELED);
    pthread_cleanup_pop(0);
    return unused;
}

static void unlock(void *unused) { (void)unused, assert(pthread_mutex_unlock(&mutex) == 0); }

static void *wait_asynchronously(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, NULL);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    void *(*routines[])(void *) = {cancel_itself, exit_early, wait_asynchronously};
    sem_init(&posted, 0, 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, routines[i], NULL);
        usleep(50);
        pthread_cancel(thread);
        assert(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    assert(sem_trywait(&posted) != 0);
}
