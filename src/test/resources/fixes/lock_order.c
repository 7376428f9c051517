// The fix puts one lock around both. The narrowed version waits until the other has let go.
#include <pthread.h>

pthread_mutex_t savings = PTHREAD_MUTEX_INITIALIZER, rent = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t bank = PTHREAD_MUTEX_INITIALIZER;

static void *pay(void *unused) {
    pthread_mutex_lock(&bank); // in: fixed
    if (pthread_mutex_lock(&rent) == 0) pthread_mutex_unlock(&rent); // in: narrowed
    pthread_mutex_lock(&savings);
    pthread_mutex_lock(&rent);
    pthread_mutex_unlock(&rent);
    pthread_mutex_unlock(&savings);
    pthread_mutex_unlock(&bank); // in: fixed
    return unused;
}

static void *refund(void *unused) {
    pthread_mutex_lock(&bank); // in: fixed
    if (pthread_mutex_lock(&savings) == 0) pthread_mutex_unlock(&savings); // in: narrowed
    pthread_mutex_lock(&rent);
    pthread_mutex_lock(&savings);
    pthread_mutex_unlock(&savings);
    pthread_mutex_unlock(&rent);
    pthread_mutex_unlock(&bank); // in: fixed
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, pay, NULL);
    pthread_create(&b, NULL, refund, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
