// A semaphore notes its count, spins, and then sleeps if the count is the same. The count may have fallen to
// zero and come back. The story must show that, and its order must bring the deadlock again.
// expect: deadlock
// races: none
// steps: 10
// runs: 2000
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int permits;

static int try_take(void) {
    int seen = permits;
    return seen && atomic_compare_exchange_strong(&permits, &seen, seen - 1);
}

static void *take(void *unused) {
    for (int i = 0; i < 3; i++)
        for (int got = 0; !got;) {
            int expected = permits; // STEP
            for (int spin = 0; spin < 16 && !got; spin++) got = try_take();
#ifdef CORRECTED
            expected = 0;
#endif
            if (!got) syscall(SYS_futex, &permits, FUTEX_WAIT_PRIVATE, expected, NULL); // STEP
        }
    return unused;
}

static void *give(void *unused) {
    for (int i = 0; i < 3; i++)
        if (permits++ == 0) syscall(SYS_futex, &permits, FUTEX_WAKE_PRIVATE, INT_MAX);
    return unused;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, i < 2 ? take : give, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    return 0;
}
