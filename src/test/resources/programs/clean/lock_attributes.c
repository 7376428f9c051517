// A waiting writer keeps readers out until it gives up, and conditions are shared by processes.
// expect: nothing
// runs: 30
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct shared {
    pthread_rwlock_t lock;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    int turns;
};

static struct timespec soon(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + 2000000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void share(struct shared *shared, int mutex_sharing) {
    pthread_rwlockattr_t lock;
    pthread_rwlockattr_init(&lock);
    pthread_rwlockattr_setpshared(&lock, PTHREAD_PROCESS_SHARED);
    pthread_rwlockattr_setkind_np(&lock, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&shared->lock, &lock);
    pthread_mutexattr_t mutex;
    pthread_mutexattr_init(&mutex);
    pthread_mutexattr_setpshared(&mutex, mutex_sharing);
    pthread_mutex_init(&shared->mutex, &mutex);
    pthread_condattr_t condition;
    pthread_condattr_init(&condition);
    pthread_condattr_setpshared(&condition, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&shared->condition, &condition);
    shared->turns = 0;
}

static void take_turns(struct shared *shared, int side) {
    pthread_mutex_lock(&shared->mutex);
    for (int i = 0; i < 2; i++) {
        while (shared->turns % 2 != side) pthread_cond_wait(&shared->condition, &shared->mutex);
        shared->turns++;
        pthread_cond_signal(&shared->condition);
    }
    pthread_mutex_unlock(&shared->mutex);
}

static void *second(void *record) {
    struct shared *shared = record;
    pthread_rwlock_wrlock(&shared->lock);
    pthread_rwlock_unlock(&shared->lock);
    take_turns(shared, 1);
    return NULL;
}

// Begins with the lock held for reading.
static void first(struct shared *shared) {
    while (pthread_rwlock_tryrdlock(&shared->lock) == 0) {
        pthread_rwlock_unlock(&shared->lock);
        usleep(100);
    }
    pthread_rwlock_unlock(&shared->lock);
    take_turns(shared, 0);
}

static void between_threads(struct shared *shared) {
    pthread_t thread;
    share(shared, PTHREAD_PROCESS_PRIVATE);
    pthread_rwlock_rdlock(&shared->lock);
    pthread_create(&thread, NULL, second, shared);
    first(shared);
    pthread_join(thread, NULL);
    assert(shared->turns == 4);
}

static void between_processes(struct shared *shared) {
    share(shared, PTHREAD_PROCESS_SHARED);
    pthread_rwlock_rdlock(&shared->lock);
    if (fork() == 0) _exit(second(shared) != NULL);
    first(shared);
    int status;
    assert(wait(&status) > 0 && status == 0 && shared->turns == 4);
}

// The parent all but never lets go of the mutex.
static void poll_under_the_mutex(struct shared *shared) {
    pthread_mutex_lock(&shared->mutex);
    if (fork() == 0) {
        pthread_mutex_lock(&shared->mutex);
        shared->turns = 0;
        _exit(pthread_mutex_unlock(&shared->mutex));
    }
    while (shared->turns) {
        pthread_mutex_unlock(&shared->mutex);
        sched_yield();
        pthread_mutex_lock(&shared->mutex);
    }
    pthread_mutex_unlock(&shared->mutex);
    wait(NULL);
}

static void *write_in_vain(void *lock) {
    struct timespec deadline = soon();
    assert(pthread_rwlock_timedwrlock(lock, &deadline) == ETIMEDOUT);
    return NULL;
}

static void behind_a_writer_that_gives_up(void) {
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_t thread;
    pthread_rwlock_rdlock(&lock);
    pthread_create(&thread, NULL, write_in_vain, &lock);
    usleep(500);
    pthread_rwlock_rdlock(&lock);
    pthread_join(thread, NULL);
}

static void time_out(struct shared *shared) {
    struct timespec deadline = soon(), now;
    pthread_mutex_lock(&shared->mutex);
    while (pthread_cond_timedwait(&shared->condition, &shared->mutex, &deadline) == 0) {}
    pthread_mutex_unlock(&shared->mutex);
    clock_gettime(CLOCK_REALTIME, &now);
    assert(now.tv_sec > deadline.tv_sec ||
           (now.tv_sec == deadline.tv_sec && now.tv_nsec >= deadline.tv_nsec));
}

int main(void) {
    static struct shared global;
    struct shared *mapped =
        mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    behind_a_writer_that_gives_up();
    between_threads(&global);
    between_threads(mapped);
    time_out(mapped);
    between_processes(mapped);
    poll_under_the_mutex(mapped);
}
