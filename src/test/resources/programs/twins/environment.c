// One thread sets the time zone while another converts a time.
// expect: none-seen
// says: the C library's `environment` state
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void *stamp(void *now) {
    struct tm parts;
    return localtime_r(now, &parts) ? NULL : now; // RACE
}

int main(void) {
    pthread_t thread;
    time_t now = 0;
#ifdef CORRECTED
    setenv("TZ", "UTC", 1);
    pthread_create(&thread, NULL, stamp, &now);
    if (!getenv("TZ")) return 1;
#else
    pthread_create(&thread, NULL, stamp, &now);
    setenv("TZ", "UTC", 1); // RACE
#endif
    return pthread_join(thread, NULL);
}
