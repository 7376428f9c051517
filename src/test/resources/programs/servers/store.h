// What the servers here do for each request. With -DFIXED nothing is wrong with it.
#include <pthread.h>

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static char value = 7;
static char *volatile entry = &value;
static volatile char tickets;

#ifdef FIXED
#define LOCKED(statement)                                                                          \
    pthread_mutex_lock(&store_lock);                                                               \
    statement;                                                                                     \
    pthread_mutex_unlock(&store_lock)
#else
#define LOCKED(statement) statement
#endif

static void take_both(pthread_mutex_t *first, pthread_mutex_t *second) {
#ifdef FIXED
    first = &store_lock;
    second = &index_lock;
#endif
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

static char answer(char request) {
    char result = 0;
    if (request == 'g') {
        LOCKED(result = entry ? *entry : 0);
    } else if (request == 'd') {
        LOCKED(entry = NULL);
    } else if (request == 't') {
        LOCKED(result = tickets + 1; tickets = result);
    } else if (request == 'a') {
        take_both(&store_lock, &index_lock);
    } else if (request == 'b') {
        take_both(&index_lock, &store_lock);
    }
    return result;
}

// Requests in capitals are acted on only a while after the connection has closed.
static void serve(int connection) {
    char request = 0;
    if (read(connection, &request, 1) == 1) send(connection, &(char){answer(request)}, 1, MSG_NOSIGNAL);
    close(connection);
    if (request < 'A' || request > 'Z') return;
    usleep(500000);
    answer(request - 'A' + 'a');
}
