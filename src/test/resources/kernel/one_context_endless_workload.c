// Uses one_context.c as a fuzzer's reproducer would: a child for each round, until the kernel crashes.
#include <sys/wait.h>

#include "workload.h"

enum { COMMIT_LAZILY = 1, REMOUNT };

static void *commit(void *unused) {
    command(COMMIT_LAZILY);
    return unused;
}

static void *remount(void *unused) {
    command(REMOUNT);
    return unused;
}

int main(void) {
    for (;;) {
        if (!fork()) _exit(run_both("/dev/one_context", commit, remount));
        wait(NULL);
    }
}
