// An alarm ends a pause, a signal posts a semaphore, and a thread takes a signal in sigwait.
// expect: nothing
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t posted;
static sigset_t awaited;

static void post(int number) { (void)number, sem_post(&posted); }

static void *await_post(void *unused) {
    while (sem_wait(&posted) != 0) assert(errno == EINTR);
    return unused;
}

static void *await_signal(void *unused) {
    int number;
    assert(sigwait(&awaited, &number) == 0 && number == SIGUSR2);
    return unused;
}

int main(void) {
    pthread_t a, b;
    sem_init(&posted, 0, 0);
    signal(SIGUSR1, post);
    signal(SIGALRM, post);
    sigaddset(&awaited, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    pthread_create(&a, NULL, await_post, NULL);
    pthread_create(&b, NULL, await_signal, NULL);
    pthread_kill(a, SIGUSR1);
    kill(getpid(), SIGUSR2);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    alarm(20);
    await_post(NULL);
}
