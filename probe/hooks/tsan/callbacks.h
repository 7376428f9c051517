// The functions that a program may define for ThreadSanitizer to call.
#pragma once

#include <stddef.h>

typedef void malloc_hook(const volatile void *memory, size_t size);
typedef void free_hook(const volatile void *memory);

// Programs outlive the probe that they were linked with, so the layout must stay.
struct callbacks {
    const char *(*default_suppressions)(void);
    const char *(*default_options)(void);
    void (*on_initialize)(void);
    int (*on_finalize)(int failed);
    malloc_hook *on_malloc;
    free_hook *on_free;
};

// Comes before any constructor, the probe's too. An entry may be null.
void __deadheat_set_callbacks(const struct callbacks *given);
