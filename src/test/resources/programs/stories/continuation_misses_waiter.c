// Releasing an asynchronous lock runs the next continuation in place. That one notifies while the waiter is off
// its list, so the wake-up is lost inside one thread. The story must show the list being found empty.
// expect: deadlock
// races: none
// steps: 8
// runs: 2000
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

typedef void step(void);
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static step *queued[4];
static int held, count, produced;
static atomic_int listed = 1;
static sem_t woken;

static void acquire(step *next) {
    pthread_mutex_lock(&guard);
    int busy = held;
    if (busy) queued[count++] = next;
    held = 1;
    pthread_mutex_unlock(&guard);
    if (!busy) next();
}

static void release(void) {
    pthread_mutex_lock(&guard);
    step *next = count ? queued[--count] : NULL;
    held = next != NULL;
    pthread_mutex_unlock(&guard);
    if (next) next();
}

static void check_waiter(void) {
    int ready = produced == 2;
#ifdef CORRECTED
    if (!ready) listed = 1;
#endif
    release();
    if (ready) sem_post(&woken);
#ifndef CORRECTED
    else listed = 1;
#endif
}

static void produce(void) {
    produced++;
    release();
    if (atomic_exchange(&listed, 0)) acquire(check_waiter); // STEP
}

static void *producer(void *unused) {
    acquire(produce);
    return unused;
}

// Joins the queue if the lock is busy, and otherwise waits for the first producer.
static void *second_producer(void *first) {
    pthread_mutex_lock(&guard);
    int busy = held;
    if (busy) queued[count++] = produce;
    pthread_mutex_unlock(&guard);
    pthread_join(*(pthread_t *)first, NULL);
    if (!busy) acquire(produce);
    return NULL;
}

int main(void) {
    pthread_t a, b;
    sem_init(&woken, 0, 0);
    pthread_create(&a, NULL, producer, NULL);
    pthread_create(&b, NULL, second_producer, &a);
    sem_wait(&woken);
    return pthread_join(b, NULL);
}
