// Uses deep_pair.c.
#include "workload.h"

enum { CHANGE_CLOCK, CANCEL };

static void *setter(void *unused) {
    command(CHANGE_CLOCK);
    return unused;
}

static void *canceller(void *unused) {
    command(CANCEL);
    return unused;
}

int main(void) { return run_both("/dev/deep_pair", setter, canceller); }
