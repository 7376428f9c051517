#include "libc/startup.h"

#include "core/contexts.h"
#include "core/debugger.h"
#include "core/dynamic.h"
#include "core/floor.h"
#include "core/heap.h"
#include "core/modules.h"
#include "core/policy.h"
#include "core/record.h"
#include "core/scheduler.h"
#include "core/sites.h"
#include "core/turn.h"
#include "libc/allocator.h"
#include "libc/descriptor_table.h"
#include "libc/forks.h"
#include "libc/layouts.h"
#include "libc/process.h"
#include "libc/real.h"
#include "libc/server.h"
#include "libc/signals.h"
#include "libc/spawns.h"
#include "libc/threads.h"
#include "libc/unsafe_calls.h"
#include "patched/patches.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGEST_MAIN_STACK = 1 << 30 };

static bool has_started;

// In a program of a run that shows no sign of threads, and so runs freely until it creates one.
static bool is_dormant;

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
    layouts_prepare();
    thread_calls_prepare();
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
    forks_prepare();
    descriptor_table_prepare();
    signals_prepare();
    unsafe_calls_prepare();
}

static void begin_run(void) {
    process_pin();
    sites_resolve();
    policy_start();
    struct thread *thread = thread_allocate();
    thread->handle = pthread_self();
    thread_bind(thread, main_stack_size());
    thread_announce(thread, NULL);
    turn_watch_for_end(thread);
    scheduler_start(thread);
    heap_is_open = controlled = true;
    scheduler_arrive(thread);
    if (thread->index == 0) debugger_at_start();
    if (thread->index == 0 && processes_is_child()) process_count_status();
    probe_leave(thread);
}

static void join_run(void) {
    is_dormant = false;
    bool is_free = channel->plan.policy == POLICY_FREE;
    // Such a process is in another namespace of ids, where it cannot be told from the others.
    if (SYS(SYS_kill, channel->server_pid, 0) == -ESRCH || dynamic_shows_other_runtime()) return;
    if (!is_free && !floor_join()) return;
    prepare_runs();
    patches_refresh();
    patches_begin_run();
    if (!is_free) begin_run();
}

static void start_child(const char *folder) {
    processes_note_execution();
    debugger_prepare(folder);
    is_dormant = !dynamic_shows_threads();
    if (is_dormant) return;
    spawns_hide_variables();
    join_run();
}

static void start_server(void) {
    is_dormant = processes->is_script && !dynamic_shows_threads();
    wants_patches = processes->is_prebuilt;
    if (!is_dormant) {
        spawns_hide_variables();
        prepare_runs();
    }
    server_serve();
    patches_begin_run();
    if (channel->plan.policy == POLICY_FREE) return;
    if (is_dormant) return STORE(processes->run.is_shared, true);
    floor_open();
    begin_run();
}

static void start_up(void) {
    if (has_started) return;
    const char *folder = is_wanted() ? getenv(CHANNEL_VARIABLE) : NULL;
    has_started = true;
    struct channel *mapped = folder ? map_shared_file(folder, "channel", sizeof *channel) : NULL;
    if (!mapped) return;
    processes_prepare(folder);
    bool is_child = follows_children && mapped->server_pid;
    if (!is_child && !server_connect(folder, mapped)) return;
    channel = mapped;
    patches_prepare(folder);
    spawns_prepare(folder);
    if (is_child) {
        start_child(folder);
    } else {
        start_server();
    }
}

// Most programs that a script runs never create a thread, and rewriting them would be slow.
static void request_patches(void) {
    static bool has_been_here;
    if (has_been_here) return;
    has_been_here = true;
    if (!processes->patches_on_request || wants_patches || has_compiled_hooks) return;
    struct thread *thread = probe_enter();
    if (!thread && !modules_are_in_free_run()) return;
    wants_patches = live_count <= 1;
    if (modules_refresh() && thread) sites_resolve();
    patches_refresh();
    if (thread) probe_leave(thread);
}

void start_before_thread(void) {
    start_up();
    if (is_dormant && SYS(SYS_getpid) == SYS(SYS_gettid)) join_run();
    request_patches();
}

void start_before_sandbox(void) {
    start_up();
    if (!is_dormant) request_patches();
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
