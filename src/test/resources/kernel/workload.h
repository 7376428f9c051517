// What the test modules' workloads share: two threads that give commands to one open device.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int device;

static void command(unsigned long number) { ioctl(device, _IO('d', 0), number); }

static int run_both(const char *path, void *(*first)(void *), void *(*second)(void *)) {
    device = open(path, O_RDWR);
    if (device < 0) {
        perror(path);
        return 1;
    }
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, NULL);
    pthread_create(&threads[1], NULL, second, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return close(device);
}
