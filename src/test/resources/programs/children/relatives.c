// A correct program that does with its children what parents do. Each part asserts what a plain
// run shows.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long lines;

static void take(void) { pthread_mutex_lock(&lock); }
static void drop(void) { pthread_mutex_unlock(&lock); }

static void *log_line(void *unused) {
    take();
    lines++;
    drop();
    return unused;
}

static int end_of(pid_t child) {
    int status;
    assert(waitpid(child, &status, 0) == child);
    return status;
}

static void forks_with_handlers(void) {
    pthread_atfork(take, drop, drop);
    pthread_t thread;
    pthread_create(&thread, NULL, log_line, NULL);
    pid_t child = fork();
    if (child == 0) _exit(log_line(NULL) != NULL);
    assert(end_of(child) == 0);
    pthread_join(thread, NULL);
}

static void expects_deaths(void) {
    pid_t child = fork();
    if (child == 0) *(volatile int *)NULL = 1;
    assert(WTERMSIG(end_of(child)) == SIGSEGV);
    if ((child = fork()) == 0) {
        void *volatile block = malloc(8);
        free(block);
        free(block);
        _exit(0);
    }
    assert(WTERMSIG(end_of(child)) == SIGABRT);
    if ((child = fork()) == 0) _exit((alarm(100), pause()));
    assert(WTERMSIG(end_of(child)) == SIGALRM);
}

// The child has nothing to wait for but its parent's signal, which is no deadlock.
static void kills_a_waiting_child(void) {
    pid_t child = fork();
    if (child == 0) {
        sem_t never;
        sem_init(&never, 0, 0);
        sem_wait(&never);
    }
    sleep(60);
    kill(child, SIGABRT);
    assert(WTERMSIG(end_of(child)) == SIGABRT);
}

static void shares_a_clock_and_no_random_bytes(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    time_t start = time(NULL);
    pid_t child = fork();
    long own, other;
    assert(getrandom(&own, sizeof own, 0) == sizeof own);
    if (child == 0) _exit(sleep(100) || write(ends[1], &own, sizeof own) != sizeof own);
    sleep(50);
    assert(waitpid(child, NULL, WNOHANG) == 0);
    assert(read(ends[0], &other, sizeof other) == sizeof other && other != own);
    assert(time(NULL) - start >= 100 && time(NULL) - start < 110);
    while (waitpid(child, NULL, WNOHANG) == 0) continue;
}

static void spins_on_shared_memory(void) {
    int *turn = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    for (int own = child == 0; own < 4; own += 2) {
        while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != own) continue;
        __atomic_store_n(turn, own + 1, __ATOMIC_RELEASE);
    }
    if (child == 0) _exit(0);
    assert(end_of(child) == 0);
}

static void stops_a_child(void) {
    int status;
    pid_t child = fork();
    if (child == 0) _exit(raise(SIGSTOP));
    assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    kill(child, SIGCONT);
    assert(end_of(child) == 0);
}

static int in_clone(void *unused) { return execlp("true", "true", unused); }

static void clones(void) {
    static char stack[1 << 16];
    assert(end_of(clone(in_clone, stack + sizeof stack, SIGCHLD, NULL)) == 0);
}

int main(void) {
    forks_with_handlers();
    expects_deaths();
    kills_a_waiting_child();
    shares_a_clock_and_no_random_bytes();
    spins_on_shared_memory();
    stops_a_child();
    clones();
    return 0;
}
