// A line that ends in "in:" and some names is part of those versions only.
#include <pthread.h>

struct log { int active; };
static struct log the_log = {1};
struct log *current_log = &the_log;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *commit(void *unused) {
    pthread_mutex_lock(&lock); // in: fixed narrowed
    if (current_log == NULL) goto done;
    pthread_mutex_unlock(&lock); // in: narrowed
    if (current_log == NULL) return unused; // in: narrowed
    current_log->active--;
    return unused; // in: narrowed
done:
    pthread_mutex_unlock(&lock); // in: fixed narrowed
    return unused;
}

static void *unmount(void *unused) {
    pthread_mutex_lock(&lock); // in: fixed narrowed
    current_log = NULL;
    pthread_mutex_unlock(&lock); // in: fixed narrowed
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, commit, NULL);
    pthread_create(&b, NULL, unmount, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
