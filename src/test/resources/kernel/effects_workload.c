// Uses effects.c. The argument is the first of an effect's two commands.
#include <stdlib.h>

#include "workload.h"

static unsigned long effect;

static void *first(void *unused) {
    command(effect);
    return unused;
}

static void *second(void *unused) {
    command(effect + 1);
    return unused;
}

int main(int argc, char **argv) {
    effect = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    return run_both("/dev/effects", first, second);
}
