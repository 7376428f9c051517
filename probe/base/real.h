// The C library's own version of a function that the probe replaces.
#pragma once

#include "base/sys.h"

struct real {
    const char *name;
    void *address;
};

void *real_resolve(struct real *real);

// Done before the first run: the loader's lock may later belong to a parked thread.
void reals_resolve_all(void);

#define REAL(function)                                                                             \
    ({                                                                                             \
        static struct real real_ __attribute__((section("reals"), used)) = {#function, NULL};      \
        (__typeof__(&(function)))(LIKELY(real_.address) ? real_.address : real_resolve(&real_));   \
    })
