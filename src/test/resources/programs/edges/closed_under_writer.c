// A sleep stands in for a join before a descriptor is closed.
// expect: none-seen
// says: on descriptor
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static int log_file;

static void *report(void *unused) {
    return (void *)write(log_file, "done\n", 5); // RACE
}

int main(void) {
    pthread_t reporter;
    log_file = open("/dev/null", O_WRONLY);
    pthread_create(&reporter, NULL, report, NULL);
#ifdef CORRECTED
    pthread_join(reporter, NULL);
    return close(log_file);
#else
    usleep(5000);
    close(log_file); // RACE
    return pthread_join(reporter, NULL);
#endif
}
