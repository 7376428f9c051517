// Uses spinning.c.
#include "workload.h"

enum { WAIT, ARRIVE };

static void *spin(void *unused) {
    command(WAIT);
    return unused;
}

static void *arrive(void *unused) {
    command(ARRIVE);
    return unused;
}

int main(void) { return run_both("/dev/spinning", spin, arrive); }
