// A thread remembers a node by its address alone. The allocator gives that address to the next one.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

struct session {
    int number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *current;

static struct session *open_session(int number) {
    struct session *session = malloc(sizeof *session);
    session->number = number;
    return session;
}

static void *renew(void *unused) {
    pthread_mutex_lock(&lock);
    free(current);
    current = open_session(2);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t renewer;
    current = open_session(1);
    pthread_create(&renewer, NULL, renew, NULL);
    pthread_mutex_lock(&lock);
    struct session *seen = current;
    int number = seen->number;
    pthread_mutex_unlock(&lock);

    pthread_mutex_lock(&lock);
#ifdef CORRECTED
    int is_same = current == seen && current->number == number;
#else
    int is_same = current == seen;
#endif
    assert(!is_same || current->number == number);
    pthread_mutex_unlock(&lock);
    return pthread_join(renewer, NULL);
}
