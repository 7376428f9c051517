// <threads.h>: a mutex, a condition, call_once and a thread's result.
// expect: nothing
#include <assert.h>
#include <threads.h>

static mtx_t lock;
static cnd_t changed;
static once_flag once = ONCE_FLAG_INIT;
static int step, arrived;

static void set_up(void) { step = 1; }

static int arrive(void *unused) {
    (void)unused;
    call_once(&once, set_up);
    mtx_lock(&lock);
    arrived += step;
    cnd_broadcast(&changed);
    while (arrived < 2) cnd_wait(&changed, &lock);
    mtx_unlock(&lock);
    return -7;
}

int main(void) {
    thrd_t thread;
    int result;
    mtx_init(&lock, mtx_plain);
    cnd_init(&changed);
    thrd_create(&thread, arrive, NULL);
    arrive(NULL);
    assert(thrd_join(thread, &result) == thrd_success && result == -7);
}
