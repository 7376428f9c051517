// Initialising a lock or a condition writes all of it, so a block that is too small is caught.
#include "core/access.h"
#include "libc/real.h"

#define INITIALISER(kind)                                                                          \
    EXPORT int pthread_##kind##_init(pthread_##kind##_t *object,                                   \
                                     const pthread_##kind##attr_t *attributes) {                   \
        access_range(object, sizeof *object, STEP_WRITE, CALLER);                                  \
        return REAL(pthread_##kind##_init)(object, attributes);                                    \
    }

INITIALISER(mutex)
INITIALISER(cond)
INITIALISER(rwlock)
