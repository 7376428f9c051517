// Linked into each program. The loader could not find callbacks that are hidden or not exported.
#include "hooks/tsan/callbacks.h"

#define OPTIONAL __attribute__((weak))

OPTIONAL const char *__tsan_default_suppressions(void);
OPTIONAL const char *__tsan_default_options(void);
OPTIONAL void __tsan_on_initialize(void);
OPTIONAL int __tsan_on_finalize(int failed);
OPTIONAL malloc_hook __sanitizer_malloc_hook;
OPTIONAL free_hook __sanitizer_free_hook;

static void __deadheat_preinit(void) {
    static const struct callbacks own = {
        __tsan_default_suppressions, __tsan_default_options,  __tsan_on_initialize,
        __tsan_on_finalize,          __sanitizer_malloc_hook, __sanitizer_free_hook,
    };
    __deadheat_set_callbacks(&own);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const entry)(void) = __deadheat_preinit;
