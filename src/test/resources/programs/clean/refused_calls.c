// Calls that glibc or the kernel refuses at once, with the error that they give.
// expect: nothing
// runs: 10
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#define FAILS(call, error) assert((call) == -1 && errno == (error))

static const struct timespec invalid = {4000000000, 1000000000}, negative = {-1, 0},
                             distant = {4000000000, 0};
static sem_t may_end;

static void *await_end(void *unused) {
    sem_wait(&may_end);
    return unused;
}

static void *end_holding(void *mutex) {
    pthread_mutex_lock(mutex);
    return NULL;
}

static void mutexes(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    assert(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &distant) == EINVAL);
    assert(pthread_mutex_timedlock(&mutex, &invalid) == 0);
    assert(pthread_mutex_timedlock(&mutex, &invalid) == EINVAL);
    assert(pthread_mutex_timedlock(&mutex, &negative) == ETIMEDOUT);

    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    assert(pthread_cond_timedwait(&condition, &mutex, &invalid) == EINVAL);
    assert(pthread_cond_clockwait(&condition, &mutex, CLOCK_BOOTTIME, &distant) == EINVAL);
    pthread_mutex_unlock(&mutex);

    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    assert(pthread_cond_wait(&condition, &checked) == EPERM);
    assert(pthread_mutex_lock(&checked) == 0 && pthread_mutex_lock(&checked) == EDEADLK);
    pthread_mutex_unlock(&checked);
}

static void robust_mutexes(void) {
    static pthread_mutex_t mutex;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &attributes);
    pthread_t thread;
    pthread_create(&thread, NULL, end_holding, &mutex);
    pthread_join(thread, NULL);
    assert(pthread_mutex_lock(&mutex) == EOWNERDEAD);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 2; i++) assert(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
}

static void other_locks(void) {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    assert(pthread_rwlock_timedrdlock(&lock, &invalid) == EINVAL);
    assert(pthread_rwlock_clockwrlock(&lock, CLOCK_BOOTTIME, &distant) == EINVAL);
    pthread_rwlock_wrlock(&lock);
    assert(pthread_rwlock_rdlock(&lock) == EDEADLK && pthread_rwlock_wrlock(&lock) == EDEADLK);
    pthread_rwlock_unlock(&lock);

    FAILS(sem_timedwait(&may_end, &invalid), EINVAL);
    FAILS(sem_clockwait(&may_end, CLOCK_BOOTTIME, &distant), EINVAL);
    static int words[2];
    FAILS(syscall(SYS_futex, words, FUTEX_WAIT_BITSET, 0, NULL, NULL, 0), EINVAL);
    FAILS(syscall(SYS_futex, (char *)words + 1, FUTEX_WAIT, 0, NULL), EINVAL);
}

static void joins(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, await_end, NULL);
    assert(pthread_join(pthread_self(), NULL) == EDEADLK);
    assert(pthread_tryjoin_np(pthread_self(), NULL) == EBUSY);
    assert(pthread_clockjoin_np(thread, NULL, CLOCK_BOOTTIME, &distant) == EINVAL);
    pthread_detach(thread);
    assert(pthread_join(thread, NULL) == EINVAL);
    sem_post(&may_end);
}

static void descriptors(void) {
    int ends[2], pair[2];
    char byte;
    assert(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    FAILS(recv(ends[0], &byte, 1, 0), ENOTSOCK);
    FAILS(accept(pair[0], NULL, NULL), EINVAL);
    assert(readv(ends[0], &(struct iovec){&byte, 0}, 1) == 0);
    FAILS(ppoll(NULL, 0, &invalid, NULL), EINVAL);
    FAILS(pselect(0, NULL, NULL, NULL, &negative, NULL), EINVAL);
    FAILS(select(0, NULL, NULL, NULL, &(struct timeval){0, -1}), EINVAL);
    FAILS(select(-1, NULL, NULL, NULL, NULL), EINVAL);
    struct epoll_event event;
    volatile int none = 0;
    FAILS(epoll_wait(epoll_create1(0), &event, none, -1), EINVAL);
}

static void timers(void) {
    assert(clock_nanosleep(CLOCK_MONOTONIC_RAW, 0, &(struct timespec){0, 1}, NULL) == ENOTSUP);
    FAILS(timerfd_create(CLOCK_MONOTONIC_RAW, 0), EINVAL);
    FAILS(timerfd_create(CLOCK_MONOTONIC, 1), EINVAL);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    FAILS(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = invalid}, NULL), EINVAL);
    FAILS(timerfd_settime(timer, 0, &(struct itimerspec){.it_interval = negative}, NULL), EINVAL);
    FAILS(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000000}}, NULL), EINVAL);
}

int main(void) {
    sem_init(&may_end, 0, 0);
    mutexes();
    robust_mutexes();
    other_locks();
    joins();
    descriptors();
    timers();
}
