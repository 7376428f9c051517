// One thread marks its new pipe only afterwards, while another starts a program.
// expect: none-seen
// says: calls posix_spawnp
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void *make_pipe(void *unused) {
    int ends[2];
#ifdef CORRECTED
    if (pipe2(ends, O_CLOEXEC)) _exit(1);
#else
    if (pipe(ends)) _exit(1);
#endif
    fcntl(ends[1], F_SETFD, FD_CLOEXEC); // RACE
    close(ends[0]);
    close(ends[1]);
    return unused;
}

int main(void) {
    pthread_t maker;
    pid_t child;
    pthread_create(&maker, NULL, make_pipe, NULL);
    posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ); // RACE
    waitpid(child, NULL, 0);
    return pthread_join(maker, NULL);
}
