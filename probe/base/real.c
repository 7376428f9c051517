#include "base/real.h"

#include <dlfcn.h>

extern struct real __start_reals[] __attribute__((visibility("hidden")));
extern struct real __stop_reals[] __attribute__((visibility("hidden")));

void *real_resolve(struct real *real) { return real->address = dlsym(RTLD_NEXT, real->name); }

void reals_resolve_all(void) {
    for (struct real *real = __start_reals; real < __stop_reals; real++) real_resolve(real);
}
