// Two threads wait on one condition for different things, and a signal is meant for the first.
// expect: deadlock
// races: none
// says: after a signal woke a later waiter
#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER, arrived = PTHREAD_COND_INITIALIZER;
static intptr_t turn, waiting;

static void pass_turn(void) {
    turn++;
#ifdef CORRECTED
    pthread_cond_broadcast(&turn_changed);
#else
    pthread_cond_signal(&turn_changed);
#endif
}

static void *take_turn(void *own) {
    pthread_mutex_lock(&lock);
    waiting++;
    pthread_cond_signal(&arrived);
    while (turn != (intptr_t)own) pthread_cond_wait(&turn_changed, &lock);
    pass_turn();
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    pthread_mutex_lock(&lock);
    for (intptr_t i = 1; i <= 2; i++) {
        pthread_create(&threads[i - 1], NULL, take_turn, (void *)i);
        while (waiting < i) pthread_cond_wait(&arrived, &lock);
    }
    pass_turn();
    pthread_mutex_unlock(&lock);
    return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}
