#include "libc/startup.h"

#include "core/contexts.h"
#include "core/debugger.h"
#include "core/heap.h"
#include "core/modules.h"
#include "core/policy.h"
#include "core/record.h"
#include "core/scheduler.h"
#include "core/script.h"
#include "core/sites.h"
#include "core/turn.h"
#include "libc/allocator.h"
#include "libc/process.h"
#include "libc/real.h"
#include "libc/server.h"
#include "libc/signals.h"
#include "libc/unsafe_calls.h"
#include "patched/patches.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHANNEL_VARIABLE "DEADHEAT_CHANNEL"

enum { LARGEST_MAIN_STACK = 1 << 30 };

static bool has_started;

// A probe that dlopen brought in comes after the C library, and so replaces nothing.
static bool is_wanted(void) {
    return !has_started && getenv(CHANNEL_VARIABLE) &&
           dlsym(RTLD_DEFAULT, "pthread_create") != (void *)REAL(pthread_create);
}

static size_t main_stack_size(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    return MIN(limit.rlim_cur, LARGEST_MAIN_STACK);
}

static void prepare_runs(void) {
    reals_resolve_all();
    modules_refresh();
    threads_prepare();
    contexts_prepare();
    calls_prepare();
    sites_prepare();
    record_prepare();
    heap_prepare();
    turn_prepare();
    allocator_prepare();
    process_prepare();
    signals_prepare();
    unsafe_calls_prepare();
}

static void begin_run(size_t stack_size) {
    process_pin();
    sites_resolve();
    policy_start();
    script_start();
    struct thread *thread = thread_allocate();
    thread->handle = pthread_self();
    thread_bind(thread, stack_size);
    thread_announce(thread, NULL);
    turn_watch_for_end(thread);
    scheduler_start(thread);
    heap_is_open = controlled = true;
    debugger_at_start();
    probe_leave(thread);
}

// Deadheat put the probe first. Programs that this one starts are left alone.
static void end_preloading(void) {
    const char *libraries = getenv("LD_PRELOAD");
    const char *probe = libraries ? strstr(libraries, "/libdeadheat.so") : NULL;
    const char *rest = probe ? strchr(probe, ':') : NULL;
    if (rest) setenv("LD_PRELOAD", rest + 1, true);
    if (probe && !rest) unsetenv("LD_PRELOAD");
}

void start_up(void) {
    if (has_started) return;
    bool wanted = is_wanted();
    has_started = true;
    if (!wanted || !server_connect(getenv(CHANNEL_VARIABLE))) return;
    patches_prepare(getenv(CHANNEL_VARIABLE));
    unsetenv(CHANNEL_VARIABLE);
    end_preloading();
    prepare_runs();
    size_t stack_size = main_stack_size();
    server_serve();
    patches_begin_run();
    if (channel->plan.policy != POLICY_FREE) begin_run(stack_size);
}

// With fixed addresses, a program that orders or hashes pointers replays too.
static void restart_with_fixed_addresses(char **arguments, char **environment) {
    static char path[PATH_MAX];
    int persona = personality(0xFFFFFFFF);
    if (persona < 0 || (persona & ADDR_NO_RANDOMIZE)) return;
    if (personality(persona | ADDR_NO_RANDOMIZE) < 0) return;
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0) execve(path, arguments, environment);
}

__attribute__((constructor)) static void on_load(int count, char **arguments, char **environment) {
    (void)count;
    if (is_wanted()) restart_with_fixed_addresses(arguments, environment);
    start_up();
}
