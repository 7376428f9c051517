// gmtime is called under a lock, but its result is read after the unlock.
// expect: abort
// says: the C library's `localtime` state
#include <assert.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *check_hour(void *hour) {
    time_t when = 3600 * (time_t)hour;
    pthread_mutex_lock(&lock);
    struct tm *parts = gmtime(&when); // RACE
#ifdef CORRECTED
    struct tm copy = *parts;
    parts = &copy;
#endif
    pthread_mutex_unlock(&lock);
    assert(parts->tm_hour == (time_t)hour); // RACE
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, check_hour, (void *)1);
    check_hour((void *)2);
    return pthread_join(thread, NULL);
}
