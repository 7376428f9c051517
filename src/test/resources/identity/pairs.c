// Pairs of bugs that show alike. The argument names a pair, and -DNEW takes its second bug.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#ifdef NEW
enum { IS_NEW = 1 };
#else
enum { IS_NEW = 0 };
#endif

static pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER,
                       c = PTHREAD_MUTEX_INITIALIZER;
static atomic_int sent, received, tickets, slots;
struct {
    int hits, misses;
} stats;

static void both(void *(*first)(void *), void *(*second)(void *)) {
    pthread_t one, two;
    pthread_create(&one, NULL, first, NULL);
    pthread_create(&two, NULL, second, &two);
    pthread_join(one, NULL);
    pthread_join(two, NULL);
}

static void *count(void *unused) {
    if (IS_NEW) {
        sent++;
        received = received + 1;
    } else {
        sent = sent + 1;
        received++;
    }
    return unused;
}

static void assertions(void) {
    both(count, count);
    assert(sent == 2);
    assert(received == 2);
}

static void *gather(void *unused) {
    if (IS_NEW) {
        slots = slots + 1;
        while (slots < 2) usleep(100);
    } else {
        tickets = tickets + 1;
        while (tickets < 2) usleep(100);
    }
    return unused;
}

static void take(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
}

static void *nest(void *is_second) {
    if (IS_NEW) {
        take(is_second ? &a : &c);
        take(is_second ? &c : &a);
    } else {
        take(is_second ? &a : &b);
        take(is_second ? &b : &a);
    }
    pthread_mutex_unlock(IS_NEW ? &c : &b);
    pthread_mutex_unlock(&a);
    return NULL;
}

static void *forward(void *unused) {
    pthread_mutex_lock(&a);
    pthread_mutex_lock(&b);
    pthread_mutex_unlock(&b);
    pthread_mutex_unlock(&a);
    return unused;
}

static void *backward(void *unused) {
    pthread_mutex_lock(&b);
    pthread_mutex_lock(&a);
    pthread_mutex_unlock(&a);
    pthread_mutex_unlock(&b);
    return unused;
}

static void *beat(void *unused) {
    for (;;) usleep(1000);
    return unused;
}

static void beside_heartbeat(void) {
    pthread_t heart;
    pthread_create(&heart, NULL, beat, NULL);
    both(IS_NEW ? nest : forward, IS_NEW ? nest : backward);
}

static void *tally(void *unused) {
    stats.hits++;
    if (IS_NEW) stats.misses++;
    return unused;
}

static int *_Atomic session = &stats.hits;

static void *expire(void *unused) {
    usleep(300000);
    session = NULL;
    return unused;
}

static void *use(void *unused) {
    stats.misses = *session;
    return unused;
}

static void *renew(void *unused) {
    *session = 1;
    return unused;
}

int main(int argc, char **argv) {
    const char *pair = argv[argc - 1];
    if (!strcmp(pair, "assertions")) assertions();
    if (!strcmp(pair, "hangs")) both(gather, gather);
    if (!strcmp(pair, "deadlocks")) both(nest, nest);
    if (!strcmp(pair, "heartbeat")) beside_heartbeat();
    if (!strcmp(pair, "fields")) both(tally, tally);
    if (!strcmp(pair, "late")) both(expire, IS_NEW ? use : renew);
}
