// Every way to send or catch a signal reaches a waiting thread, in order, and none is lost.
// expect: nothing
// flags: -Wno-deprecated-declarations
// runs: 20
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { QUEUED = 1200 };

static sem_t handled, may_end;
static atomic_int task, next_value, has_passed;
static pthread_barrier_t barrier;

static void take(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) assert(errno == EINTR);
}

static void post(int number) { (void)number, sem_post(&handled); }

static void mask(int how, int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(how, &one, NULL);
}

static void count(int number, siginfo_t *signal, void *machine) {
    (void)machine;
    assert(signal->si_value.sival_int == next_value);
    if (++next_value == QUEUED) post(number);
}

static void *receive(void *unused) {
    task = gettid();
    mask(SIG_UNBLOCK, SIGUSR1);
    sem_post(&handled);
    take(&may_end);
    return unused;
}

static void send_in_every_way(void) {
    pthread_t thread;
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
    pthread_create(&thread, NULL, receive, NULL);
    take(&handled);
    sigset(SIGUSR1, post);
    mask(SIG_BLOCK, SIGUSR1);
    tgkill(getpid(), task, SIGUSR1);
    take(&handled);
    syscall(SYS_tgkill, getpid(), task, SIGUSR1);
    take(&handled);
    sigqueue(getpid(), SIGUSR1, (union sigval){0});
    take(&handled);
    for (int i = 0; i < QUEUED; i++)
        while (pthread_sigqueue(thread, SIGRTMIN, (union sigval){.sival_int = i})) sched_yield();
    take(&handled);
    sem_post(&may_end);
    pthread_join(thread, NULL);
}

static void *end_at_once(void *unused) {
    mask(SIG_UNBLOCK, SIGUSR1);
    sem_post(&may_end);
    return unused;
}

static void send_while_a_thread_ends(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, end_at_once, NULL);
    take(&may_end);
    kill(getpid(), SIGUSR1);
    pthread_join(thread, NULL);
    mask(SIG_UNBLOCK, SIGUSR1);
    take(&handled);
}

static void nap_and_post(int number) {
    poll(NULL, 0, 1);
    post(number);
}

static void *pass_barrier(void *unused) {
    pthread_barrier_wait(&barrier);
    has_passed = 1;
    return unused;
}

static void wait_in_a_handler_at_a_barrier(void) {
    pthread_t thread;
    signal(SIGUSR2, nap_and_post);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, pass_barrier, NULL);
    usleep(100);
    pthread_kill(thread, SIGUSR2);
    take(&handled);
    usleep(100);
    assert(!has_passed);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static void interrupt_a_read(void) {
    int ends[2];
    char byte;
    assert(pipe(ends) == 0);
    siginterrupt(SIGALRM, 1);
    signal(SIGALRM, post);
    ualarm(1000, 1000);
    assert(read(ends[0], &byte, 1) == -1 && errno == EINTR);
    alarm(0);
    while (sem_trywait(&handled) == 0) {}
}

static void let_in_a_pending_signal(void) {
    sigset_t none;
    sigemptyset(&none);
    mask(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    assert(ppoll(NULL, 0, &(struct timespec){0, 0}, &none) == -1 && errno == EINTR);
    assert(sem_trywait(&handled) == 0);
    raise(SIGUSR1);
    assert(sigsuspend(&none) == -1 && errno == EINTR && sem_trywait(&handled) == 0);
}

static void *expect_blocked_fault(void *unused) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert(sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGBUS));
    return unused;
}

static void inherit_a_blocked_fault(void) {
    pthread_t thread;
    mask(SIG_BLOCK, SIGSEGV);
    pthread_create(&thread, NULL, expect_blocked_fault, NULL);
    mask(SIG_UNBLOCK, SIGSEGV);
    pthread_join(thread, NULL);
}

static void end_thread(int number) { (void)number, pthread_exit(NULL); }

static void *lock_until_alarm(void *mutex) {
    mask(SIG_UNBLOCK, SIGALRM);
    signal(SIGALRM, end_thread);
    ualarm(2000, 0);
    pthread_mutex_lock(mutex);
    return mutex;
}

static void leave_a_lock_by_alarm(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    void *result;
    mask(SIG_BLOCK, SIGALRM);
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, lock_until_alarm, &mutex);
    assert(pthread_join(thread, &result) == 0 && !result);
}

static void use_much_stack(int number) {
    volatile char large[1 << 19];
    for (size_t i = 0; i < sizeof large; i += 1024) large[i] = 1;
    post(number);
}

static void handle_with_no_signal_stack(void) {
    stack_t stack;
    assert(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
    assert(sem_trywait(&handled) == 0);
}

int main(void) {
    sem_init(&handled, 0, 0);
    sem_init(&may_end, 0, 0);
    send_in_every_way();
    send_while_a_thread_ends();
    wait_in_a_handler_at_a_barrier();
    interrupt_a_read();
    let_in_a_pending_signal();
    inherit_a_blocked_fault();
    leave_a_lock_by_alarm();
    handle_with_no_signal_stack();
}
