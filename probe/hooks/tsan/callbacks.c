#include "hooks/tsan/callbacks.h"

#include "hooks/tsan/allocations.h"
#include "sched/turn.h"
#include "state/modules.h"
#include "state/sites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_OF_FAILURE = 66 };

static struct callbacks callbacks;

EXPORT void __deadheat_set_callbacks(const struct callbacks *given) { callbacks = *given; }

static const char *text_from(const char *(*callback)(void)) {
    const char *text = callback ? callback() : NULL;
    return text ? text : "";
}

// Every run comes here, and a script may start several programs.
static void publish_defaults(const char *suppressions, const char *options) {
    struct tsan_defaults *all = &channel->tsan_defaults;
    if (!*suppressions && !*options) return;
    char *end = all->texts + all->length;
    for (char *at = all->texts; at < end;) {
        char *second = at + strlen(at) + 1;
        if (!strcmp(at, suppressions) && !strcmp(second, options)) return;
        at = second + strlen(second) + 1;
    }
    size_t length = all->length + strlen(suppressions) + strlen(options) + 2;
    if (length > sizeof all->texts) return;
    strcpy(stpcpy(end, suppressions) + 1, options);
    STORE(all->length, length);
}

static void finalize(void) {
    if (!callbacks.on_finalize(0)) return;
    fflush(NULL);
    _exit(STATUS_OF_FAILURE);
}

static void start_once(void) {
    static bool has_started;
    if (__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED)) return;
    struct thread *thread = probe_enter();
    if (thread) {
        publish_defaults(text_from(callbacks.default_suppressions),
                         text_from(callbacks.default_options));
        probe_leave(thread);
    }
    allocations_start(callbacks.on_malloc, callbacks.on_free);
    if (callbacks.on_initialize) callbacks.on_initialize();
    if (callbacks.on_finalize) atexit(finalize);
}

// Every instrumented file calls this when it is loaded.
EXPORT void __tsan_init(void) {
    struct thread *thread = probe_enter();
    if (thread) {
        if (modules_refresh()) sites_resolve();
        probe_leave(thread);
    }
    start_once();
}

// A program may call what it has not defined.
EXPORT const char *__tsan_default_options(void) { return ""; }
