// Locks of several kinds, and code that looks like them. X_lock must be paired with X_unlock, and
// nothing else may be. With -DLIBRARY nothing calls them; with -DINLINED only the users remain.
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#ifdef INLINED
#define API static inline __attribute__((always_inline))
#else
#define API APART
#endif

API void tas_init(atomic_int *word) { *word = 0; }
API void tas_lock(atomic_int *word) {
    while (atomic_exchange(word, 1)) {
    }
}
API void tas_unlock(atomic_int *word) { atomic_store_explicit(word, 0, memory_order_release); }

API void ttas_lock(atomic_bool *word) {
    for (int spins = 0; atomic_exchange(word, true);) {
        while (atomic_load(word)) {
            if (++spins % 64 == 0) sched_yield();
        }
    }
}
API void ttas_unlock(atomic_bool *word) { *word = false; }

static APART bool swap_if(atomic_int *word, int from, int to) {
    return atomic_compare_exchange_strong(word, &from, to);
}
API void helper_lock(atomic_int *word) {
    while (!swap_if(word, 0, 1)) __builtin_ia32_pause();
}
API void helper_unlock(atomic_int *word) { *word = 0; }

API void bit_lock(atomic_uint *word) {
    while (atomic_fetch_or(word, 4) & 4) __builtin_ia32_pause();
}
API void bit_unlock(atomic_uint *word) { atomic_fetch_and(word, ~4u); }

struct ticket {
    atomic_uint next, serving;
};
API void ticket_lock(struct ticket *lock) {
    unsigned mine = atomic_fetch_add(&lock->next, 1);
    while (atomic_load(&lock->serving) != mine) __builtin_ia32_pause();
}
API void ticket_unlock(struct ticket *lock) {
    unsigned now = atomic_load_explicit(&lock->serving, memory_order_relaxed);
    atomic_store_explicit(&lock->serving, now + 1, memory_order_release);
}

union packed {
    unsigned both;
    volatile unsigned short serving;
};
static APART void wait_for(volatile unsigned short *word, unsigned short value) {
    while (*word != value) sched_yield();
}
API void packed_lock(union packed *lock) {
    wait_for(&lock->serving, __sync_fetch_and_add(&lock->both, 1 << 16) >> 16);
}
API void packed_unlock(union packed *lock) { lock->serving++; }

struct waiter {
    struct waiter *_Atomic next;
    atomic_int waits;
};
API void mcs_lock(struct waiter *_Atomic *tail, struct waiter *me) {
    me->next = NULL;
    me->waits = 1;
    struct waiter *ahead = atomic_exchange(tail, me);
    if (ahead) {
        ahead->next = me;
        while (me->waits) __builtin_ia32_pause();
    }
}
API void mcs_unlock(struct waiter *_Atomic *tail, struct waiter *me) {
    if (!me->next) {
        struct waiter *last = me;
        if (atomic_compare_exchange_strong(tail, &last, NULL)) return;
        while (!me->next) __builtin_ia32_pause();
    }
    me->next->waits = 0;
}

struct place {
    struct waiter *mine, *ahead;
};
API void clh_lock(struct waiter *_Atomic *tail, struct place *place) {
    place->mine->waits = 1;
    place->ahead = atomic_exchange(tail, place->mine);
    while (place->ahead->waits) __builtin_ia32_pause();
}
API void clh_unlock(struct waiter *_Atomic *tail, struct place *place) {
    place->mine->waits = 0;
    place->mine = place->ahead;
}

API void futex_lock(atomic_int *word) {
    int seen = 0;
    if (atomic_compare_exchange_strong(word, &seen, 1)) return;
    if (seen != 2) seen = atomic_exchange(word, 2);
    while (seen != 0) {
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 2, NULL);
        seen = atomic_exchange(word, 2);
    }
}
API void futex_unlock(atomic_int *word) {
    if (atomic_fetch_sub(word, 1) != 1) {
        *word = 0;
        syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
    }
}

API void reader_lock(atomic_int *word) {
    for (;;) {
        int readers = *word;
        if (readers >= 0 && atomic_compare_exchange_weak(word, &readers, readers + 1)) return;
    }
}
API void reader_unlock(atomic_int *word) { atomic_fetch_sub(word, 1); }

API void writer_lock(atomic_int *word) {
    for (int none = 0; !atomic_compare_exchange_weak(word, &none, -1); none = 0) {
    }
}
API void writer_unlock(atomic_int *word) { *word = 0; }

struct gate {
    atomic_int visitors, closed;
};
API void visitor_lock(struct gate *gate) {
    for (;;) {
        while (gate->closed) __builtin_ia32_pause();
        gate->visitors++;
        if (!gate->closed) return;
        gate->visitors--;
    }
}
API void visitor_unlock(struct gate *gate) { gate->visitors--; }

struct account {
    long balance;
    atomic_int guard;
};
API void account_lock(struct account *account) { tas_lock(&account->guard); }
API void account_unlock(struct account *account) { tas_unlock(&account->guard); }

struct recursive {
    atomic_int word, owner;
    int depth;
};
API void recursive_lock(struct recursive *lock) {
    int me = syscall(SYS_gettid);
    if (lock->owner != me) {
        futex_lock(&lock->word);
        lock->owner = me;
    }
    lock->depth++;
}
API void recursive_unlock(struct recursive *lock) {
    if (--lock->depth == 0) {
        lock->owner = 0;
        futex_unlock(&lock->word);
    }
}

static volatile int big;
API void global_lock(void) {
    while (__sync_val_compare_and_swap(&big, 0, 1) != 0) sched_yield();
}
API void global_unlock(void) { __sync_lock_release(&big); }

// No lock follows.

struct object {
    atomic_int references;
    int count;
    void **items;
};
APART void retain(struct object *object) { object->references++; }
APART bool retry_retain_if_alive(struct object *object) {
    int seen = object->references;
    while (seen != 0) {
        if (atomic_compare_exchange_weak(&object->references, &seen, seen + 1)) return true;
    }
    return false;
}
APART void drop(struct object *object) {
    if (--object->references == 0) {
        for (int i = 0; i < object->count; i++) free(object->items[i]);
    }
}

APART void retry_maximum(atomic_long *highest, long value) {
    long seen = *highest;
    while (value > seen && !atomic_compare_exchange_weak(highest, &seen, value)) {
    }
}
APART void forget_maximum(atomic_long *highest) { *highest = 0; }

APART void retry_push(struct waiter *_Atomic *top, struct waiter *node) {
    struct waiter *seen;
    do {
        seen = *top;
        node->next = seen;
    } while (!atomic_compare_exchange_weak(top, &seen, node));
}
APART struct waiter *retry_pop(struct waiter *_Atomic *top) {
    struct waiter *seen = *top;
    while (seen && !atomic_compare_exchange_weak(top, &seen, seen->next)) {
    }
    return seen;
}

APART unsigned retry_set_flags(atomic_uint *flags) { return atomic_fetch_or(flags, 6); }
APART void clear_flags(atomic_uint *flags) { *flags = 0; }

struct barrier {
    atomic_int arrived, round;
};
APART void meet(struct barrier *barrier, int parties) {
    int round = barrier->round;
    if (atomic_fetch_add(&barrier->arrived, 1) == parties - 1) {
        barrier->arrived = 0;
        barrier->round++;
    }
    while (barrier->round == round) __builtin_ia32_pause();
}

APART void once(atomic_int *state) {
    if (swap_if(state, 0, 1)) {
        sched_yield();
        *state = 2;
    }
    while (*state != 2) __builtin_ia32_pause();
}
APART void once_more(atomic_int *state) { *state = 0; }

APART long share_out(struct object *jobs) {
    long sum = 0;
    for (int i; (i = atomic_fetch_add(&jobs->references, 1)) < jobs->count;) sum += i;
    return sum;
}

#ifndef LIBRARY
static struct account account;
static atomic_int words[5];
static atomic_bool flag;
static atomic_uint bits;
static struct ticket ticket;
static struct gate gate;
static union packed packed;
static struct recursive recursive;
static struct waiter *_Atomic tail;
static struct waiter nodes[2];
static struct waiter *_Atomic clh_tail = &nodes[0];
static struct place place = {.mine = &nodes[1]};

APART void pay(struct account *to) { to->balance++; }

#define USER(name, ...)                                                                            \
    APART void use_##name(int times) {                                                             \
        struct waiter me;                                                                          \
        for (int i = 0; i < times; i++) {                                                          \
            name##_lock(__VA_ARGS__);                                                              \
            pay(&account);                                                                         \
            name##_unlock(__VA_ARGS__);                                                            \
        }                                                                                          \
    }
USER(tas, &words[0])
USER(ttas, &flag)
USER(helper, &words[1])
USER(bit, &bits)
USER(ticket, &ticket)
USER(mcs, &tail, &me)
USER(clh, &clh_tail, &place)
USER(futex, &words[2])
USER(reader, &words[3])
USER(writer, &words[3])
USER(visitor, &gate)
USER(packed, &packed)
USER(recursive, &recursive)
USER(account, &account)
USER(global)

int main(int count, char **arguments) {
    static struct object object;
    static struct barrier barrier;
    static atomic_long highest;
    void (*users[])(int) = {use_tas,     use_ttas,   use_helper,  use_bit,    use_ticket,
                            use_mcs,     use_clh,    use_futex,   use_reader, use_writer,
                            use_account, use_global, use_visitor, use_packed, use_recursive};
    tas_init(&words[0]);
    for (size_t i = 0; i < sizeof users / sizeof *users; i++) {
        retain(&object);
        users[i](count);
        if (retry_retain_if_alive(&object)) drop(&object);
        drop(&object);
        retry_maximum(&highest, share_out(&object));
        forget_maximum(&highest);
        retry_push(&tail, &nodes[0]);
        while (retry_pop(&tail)) {
        }
        retry_set_flags(&bits);
        clear_flags(&bits);
        meet(&barrier, 1);
        once(&words[4]);
        once_more(&words[4]);
    }
    return account.balance != 15 * count;
}
#endif
