// Uses idioms.c.
#include "workload.h"

static void *reader(void *unused) {
    command(0);
    return unused;
}

static void *writer(void *unused) {
    command(1);
    return unused;
}

int main(void) { return run_both("/dev/idioms", reader, writer); }
