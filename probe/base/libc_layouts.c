#include "base/libc_layouts.h"

#include "base/real.h"

#include <errno.h>
#include <semaphore.h>

typedef uint32_t __attribute__((may_alias)) word;

union object {
    pthread_cond_t condition;
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    sem_t semaphore;
    pthread_barrier_t barrier;
    pthread_once_t once;
    word words[16];
};

// The bits of one word in which two objects differ, and what the second has there.
struct field {
    uint32_t index, mask, value;
};

static struct field attributes[ATTRIBUTE_COUNT], barrier_count, owner;

static struct field difference(union object without, union object with) {
    for (uint32_t i = 0; i < sizeof with.words / sizeof *with.words; i++) {
        uint32_t mask = without.words[i] ^ with.words[i];
        if (mask) return (struct field){i, mask, with.words[i] & mask};
    }
    return (struct field){.value = 1};
}

static union object condition(int sharing, clockid_t clock) {
    union object made = {.words = {0}};
    pthread_condattr_t wanted;
    pthread_condattr_init(&wanted);
    pthread_condattr_setpshared(&wanted, sharing);
    pthread_condattr_setclock(&wanted, clock);
    REAL(pthread_cond_init)(&made.condition, &wanted);
    return made;
}

static union object mutex(int sharing, int robustness) {
    union object made = {.words = {0}};
    pthread_mutexattr_t wanted;
    pthread_mutexattr_init(&wanted);
    pthread_mutexattr_setpshared(&wanted, sharing);
    pthread_mutexattr_setrobust(&wanted, robustness);
    int error = REAL(pthread_mutex_init)(&made.mutex, &wanted);
    // Where the kernel keeps no list of robust mutexes, there are none.
    return error && robustness ? mutex(sharing, PTHREAD_MUTEX_STALLED) : made;
}

// The word that, once changed, keeps a thread from taking its recursive mutex again.
static struct field find_owner(void) {
    const union object unlocked = {.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    union object locked = unlocked;
    REAL(pthread_mutex_trylock)(&locked.mutex);
    for (uint32_t i = 0; i < sizeof locked.mutex / sizeof(word); i++) {
        if (locked.words[i] == unlocked.words[i]) continue;
        union object changed = locked;
        changed.words[i]++;
        if (REAL(pthread_mutex_trylock)(&changed.mutex) == EBUSY)
            return (struct field){.index = i, .mask = UINT32_MAX};
    }
    return (struct field){0};
}

static union object rwlock(int sharing, int kind) {
    union object made = {.words = {0}};
    pthread_rwlockattr_t wanted;
    pthread_rwlockattr_init(&wanted);
    pthread_rwlockattr_setpshared(&wanted, sharing);
    pthread_rwlockattr_setkind_np(&wanted, kind);
    REAL(pthread_rwlock_init)(&made.rwlock, &wanted);
    return made;
}

static union object semaphore(int sharing) {
    union object made = {.words = {0}};
    REAL(sem_init)(&made.semaphore, sharing == PTHREAD_PROCESS_SHARED, 0);
    return made;
}

static union object barrier(int sharing, unsigned count) {
    union object made = {.words = {0}};
    pthread_barrierattr_t wanted;
    pthread_barrierattr_init(&wanted);
    pthread_barrierattr_setpshared(&wanted, sharing);
    REAL(pthread_barrier_init)(&made.barrier, &wanted, count);
    return made;
}

static void do_nothing(void) {}

static union object once(bool is_done) {
    union object made = {.words = {0}};
    made.once = PTHREAD_ONCE_INIT;
    if (is_done) REAL(pthread_once)(&made.once, do_nothing);
    return made;
}

void layouts_prepare(void) {
    enum { PRIVATE = PTHREAD_PROCESS_PRIVATE, SHARED = PTHREAD_PROCESS_SHARED };
    union object usual = condition(PRIVATE, CLOCK_REALTIME);
    attributes[CONDITION_SHARED] = difference(usual, condition(SHARED, CLOCK_REALTIME));
    attributes[CONDITION_MONOTONIC] = difference(usual, condition(PRIVATE, CLOCK_MONOTONIC));

    // A robust mutex is always made as a shared one.
    union object shared = mutex(SHARED, PTHREAD_MUTEX_STALLED);
    attributes[MUTEX_SHARED] = difference(mutex(PRIVATE, PTHREAD_MUTEX_STALLED), shared);
    attributes[MUTEX_ROBUST] = difference(shared, mutex(SHARED, PTHREAD_MUTEX_ROBUST));
    owner = find_owner();

    usual = rwlock(PRIVATE, PTHREAD_RWLOCK_DEFAULT_NP);
    attributes[RWLOCK_SHARED] = difference(usual, rwlock(SHARED, PTHREAD_RWLOCK_DEFAULT_NP));
    attributes[RWLOCK_PREFERS_WRITERS] =
        difference(usual, rwlock(PRIVATE, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP));

    attributes[SEMAPHORE_SHARED] = difference(semaphore(PRIVATE), semaphore(SHARED));
    attributes[BARRIER_SHARED] = difference(barrier(PRIVATE, 1), barrier(SHARED, 1));
    barrier_count = difference(barrier(PRIVATE, 1), barrier(PRIVATE, 2));
    attributes[ONCE_DONE] = difference(once(false), once(true));
}

bool has_attribute(const volatile void *object, enum attribute attribute) {
    struct field field = attributes[attribute];
    return (((const volatile word *)object)[field.index] & field.mask) == field.value;
}

pid_t mutex_owner(const pthread_mutex_t *mutex) {
    return (pid_t)(((const word *)mutex)[owner.index] & owner.mask);
}

unsigned barrier_size(const pthread_barrier_t *barrier) {
    return ((const word *)barrier)[barrier_count.index];
}
