// One lock covers the check and the use together, and the closing too.
// expect: nothing
#include <pthread.h>

struct log { int active; };
static struct log the_log = {1};
static struct log *current_log = &the_log;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *commit(void *unused) {
    pthread_mutex_lock(&lock);
    if (current_log != NULL)
        current_log->active--;
    pthread_mutex_unlock(&lock);
    return unused;
}

static void *unmount(void *unused) {
    pthread_mutex_lock(&lock);
    current_log = NULL;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, commit, NULL);
    pthread_create(&b, NULL, unmount, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
