// A shell lists a job only after the fork, by when the child's end may have been handled.
// expect: abort
#include <assert.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t job;
static volatile sig_atomic_t has_ended;

static void on_child(int unused) {
    assert(waitpid(-1, NULL, 0) == job);
    has_ended = 1;
}

int main(void) {
    sigset_t child_only;
    sigemptyset(&child_only);
    sigaddset(&child_only, SIGCHLD);
    signal(SIGCHLD, on_child);
#ifdef CORRECTED
    sigprocmask(SIG_BLOCK, &child_only, NULL);
#endif
    pid_t child = fork();
    if (child == 0) _exit(0);
    job = child;
    sigprocmask(SIG_UNBLOCK, &child_only, NULL);
    while (!has_ended) usleep(1000);
    return 0;
}
