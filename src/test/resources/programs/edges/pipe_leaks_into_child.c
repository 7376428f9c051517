// A child that is forked while a pipe's writing end is open keeps its reader from seeing the end.
// expect: abort
// races: none
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static void *use_pipe(void *unused) {
    int ends[2];
#ifdef CORRECTED
    pthread_mutex_lock(&forking);
#endif
    if (pipe(ends)) _exit(1);
    close(ends[1]);
#ifdef CORRECTED
    pthread_mutex_unlock(&forking);
#endif
    assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 1);
    return unused;
}

int main(void) {
    pthread_t user;
    pthread_create(&user, NULL, use_pipe, NULL);
    pthread_mutex_lock(&forking);
    pid_t child = fork();
    if (child == 0) _exit(pause());
    pthread_mutex_unlock(&forking);
    pthread_join(user, NULL);
    kill(child, SIGKILL);
    return waitpid(child, NULL, 0) != child;
}
