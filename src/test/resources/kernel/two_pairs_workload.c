// Uses two_pairs.c.
#include "workload.h"

enum { SET_RING, CLOSE_RING, DOWNGRADE };

static void *owner(void *unused) {
    command(SET_RING);
    command(CLOSE_RING);
    return unused;
}

static void *downgrader(void *unused) {
    command(DOWNGRADE);
    return unused;
}

int main(void) { return run_both("/dev/two_pairs", owner, downgrader); }
