// A helper says that it is done, and then writes into a small frame that later calls cover again.
// expect: use-after-return
// says: returns
#include <pthread.h>
#include <semaphore.h>

static sem_t done;
static pthread_t helper;

static void *help(void *status) {
#ifdef CORRECTED
    *(volatile int *)status = 0;
    sem_post(&done);
#else
    sem_post(&done);
    *(volatile int *)status = 0;
#endif
    return NULL;
}

__attribute__((noinline)) static void ask(void) {
    int status;
    pthread_create(&helper, NULL, help, &status);
    sem_wait(&done);
}

__attribute__((noinline)) static int finish(void) {
    void *results[32];
    return pthread_join(helper, results) || results[0];
}

int main(void) {
    sem_init(&done, 0, 0);
    ask();
    return finish();
}
