// Two processes take the two locks of a mapped file in opposite orders.
// expect: deadlock
// races: none
// says: processes wait for each other
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

int main(void) {
    char path[300];
    snprintf(path, sizeof path, "%s/locks-%d", getenv("TMPDIR") ?: "/tmp", getpid());
    int file = open(path, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, 4096)) return 1;
    pthread_mutex_t *locks = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    unlink(path);
    pthread_mutexattr_t sharing;
    pthread_mutexattr_init(&sharing);
    pthread_mutexattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
    for (int i = 0; i < 2; i++) pthread_mutex_init(&locks[i], &sharing);
    for (int i = 0; i < 2; i++) {
        if (fork() > 0) continue;
#ifdef CORRECTED
        take_both(&locks[0], &locks[1]);
#else
        take_both(&locks[i], &locks[!i]);
#endif
        _exit(0);
    }
    while (wait(NULL) > 0) {}
    return 0;
}
