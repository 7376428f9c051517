// endings HOW
// If the flag is cleared between its check and its use, the program ends as it is told.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static volatile int is_open = 1;
static int *volatile nowhere;
static const char *how;

__attribute__((noinline)) static void go_wrong(void) {
    if (!strcmp(how, "crash")) *nowhere = 1; // CRASH
    assert(strcmp(how, "abort"));            // ABORT
    if (!strcmp(how, "pipe")) raise(SIGPIPE); // PIPE
    while (!is_open) {} // HANG
}

static void *use(void *unused) {
    if (is_open && !is_open) go_wrong();
    return unused;
}

static void *shut(void *unused) {
    is_open = 0; // SHUT
    return unused;
}

int main(int count, char **words) {
    how = words[count - 1];
    pthread_t a, b;
    pthread_create(&a, NULL, use, NULL);
    pthread_create(&b, NULL, shut, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
