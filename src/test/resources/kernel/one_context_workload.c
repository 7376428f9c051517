// Uses one_context.c.
#include "workload.h"

enum { COMMIT, COMMIT_LAZILY, REMOUNT };

static void *committer(void *unused) {
    for (int i = 0; i < 100; i++) command(COMMIT);
    command(COMMIT_LAZILY);
    for (int i = 0; i < 100; i++) command(COMMIT);
    return unused;
}

static void *remounter(void *unused) {
    command(REMOUNT);
    return unused;
}

int main(void) { return run_both("/dev/one_context", committer, remounter); }
