// Runs two functions in a thread each. A workload makes each call once; the hunt finds the order.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MUST(call) ((call) < 0 ? err(1, "%s", #call) : (void)0)

static int file;

static void *call(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

static void run_both(void (*first)(void), void (*second)(void)) {
    pthread_t one, other;
    pthread_create(&one, NULL, call, (void *)first);
    pthread_create(&other, NULL, call, (void *)second);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}
