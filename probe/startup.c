// Takes control of the program if Deadheat started it. That happens in the probe's constructor, or
// in an earlier one that creates a thread or enters a sandbox, or when pytest has collected.

#include "base/dynamic.h"
#include "base/kill.h"
#include "base/libc_layouts.h"
#include "base/real.h"
#include "detect/debugger.h"
#include "detect/recorder.h"
#include "forkserver/fork_server.h"
#include "hooks/binary/patching.h"
#include "hooks/libc/preparation.h"
#include "hooks/libc/process.h"
#include "hooks/libc/spawns.h"
#include "hooks/libc/threads.h"
#include "hooks/libc/waiting.h"
#include "ipc/run_token.h"
#include "ipc/tools.h"
#include "sched/admission.h"
#include "sched/call_pairs.h"
#include "sched/policy.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "state/contexts.h"
#include "state/heap.h"
#include "state/modules.h"
#include "state/python_frames.h"
#include "state/sites.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGEST_MAIN_STACK = 1 << 30 };

static bool has_started, starts_late;

// In a program of a run that shows no sign of threads, and so runs freely until it creates one.
static bool is_dormant;

// A build tool does so even then.
static bool is_tool;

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
    python_frames_prepare();
    call_pairs_prepare();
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
    admit_thread(thread, NULL);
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
    bool is_plain = channel->plan.is_plain;
    // Such a process is in another namespace of ids, where it cannot be told from the others.
    if (kill_process(fork_server_pid, 0) == -ESRCH || dynamic_shows_other_runtime()) return;
    if (!is_plain && !run_token_join()) return;
    prepare_runs();
    patching_refresh();
    patching_begin_run();
    if (!is_plain) begin_run();
}

static bool is_to_run_freely(void) {
    enum tool tool = tool_of_process();
    is_tool = tool != TOOL_NONE;
    if (tool == TOOL_COMPILER) {
        spawns_hide_variables();
        spawns_keep_probe_back();
    }
    return is_tool || !dynamic_shows_threads();
}

static void start_child(const char *folder) {
    processes_note_execution();
    debugger_prepare(folder);
    is_dormant = is_to_run_freely();
    if (is_dormant) return;
    spawns_hide_variables();
    join_run();
}

static void start_server(void) {
    is_dormant = processes->is_script && is_to_run_freely();
    wants_patches = processes->is_prebuilt;
    if (!is_dormant) {
        spawns_hide_variables();
        prepare_runs();
    }
    // What each run would ask for at its first thread is patched once instead.
    if (starts_late && processes->patches_on_request && !has_compiled_hooks) patching_request_all();
    fork_server_serve();
    patching_begin_run();
    if (channel->plan.is_plain) return;
    if (is_dormant) return STORE(processes->run.is_shared, true);
    run_token_take_first();
    begin_run();
}

static void start_up(void) {
    if (has_started || getenv(LATE_START_VARIABLE)) return;
    const char *folder = is_wanted() ? getenv(CHANNEL_VARIABLE) : NULL;
    has_started = true;
    struct channel *mapped = folder ? map_shared_file(folder, "channel", sizeof *channel) : NULL;
    if (!mapped) return;
    processes_prepare(folder);
    bool is_child = follows_children && mapped->server_pid;
    if (!is_child && !fork_server_connect(folder, mapped)) return;
    channel = mapped;
    fork_server_pid = (pid_t)mapped->server_pid;
    patching_prepare(folder);
    spawns_prepare(folder);
    if (is_child) {
        start_child(folder);
    } else {
        start_server();
    }
}

// For Deadheat's pytest plugin, which has removed the variable. It returns once in each run.
EXPORT void deadheat_start_runs(void) {
    starts_late = true;
    start_up();
}

// Most programs that a script runs never create a thread, and rewriting them would be slow.
static void request_patches(void) {
    static bool has_been_here;
    if (has_been_here || !has_started) return;
    has_been_here = true;
    if (!processes->patches_on_request || wants_patches || has_compiled_hooks) return;
    struct thread *thread = probe_enter();
    if (!thread && !modules_are_in_plain_run()) return;
    wants_patches = live_count <= 1;
    if (modules_refresh() && thread) sites_resolve();
    patching_refresh();
    if (thread) probe_leave(thread);
}

// Under Deadheat, the first call returns once in each run.
static int start_thread(pthread_t *handle, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument, uintptr_t pc) {
    start_up();
    if (is_dormant && !is_tool && SYS(SYS_getpid) == SYS(SYS_gettid)) join_run();
    request_patches();
    return create_thread(handle, attributes, routine, argument, pc);
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    return start_thread(handle, attributes, routine, argument, CALLER);
}

// Both kinds of routine return their result in the same register.
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    return c11_status_of(
        start_thread(handle, NULL, (void *(*)(void *))(void *)routine, argument, CALLER));
}

// A program gives up new privileges before it shuts itself in with Landlock or seccomp. That is the
// last moment at which its rewritten code can be opened.
EXPORT int prctl(int option, ...) {
    unsigned long arguments[4];
    va_list list;
    va_start(list, option);
    for (int i = 0; i < 4; i++) arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    if (option == PR_SET_NO_NEW_PRIVS) {
        start_up();
        if (!is_dormant) request_patches();
    }
    long result = SYS(SYS_prctl, option, arguments[0], arguments[1], arguments[2], arguments[3]);
    return result < 0 ? fail_with((int)-result) : (int)result;
}

// With fixed addresses, a program that orders or hashes pointers replays too.
static void restart_with_fixed_addresses(char **arguments, char **environment) {
    static char path[PATH_MAX];
    int persona = personality(0xFFFFFFFF);
    if (persona < 0 || (persona & ADDR_NO_RANDOMIZE)) return;
    if (personality(persona | ADDR_NO_RANDOMIZE) < 0) return;
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0) execve(path, arguments, environment);
}

__attribute__((constructor)) static void on_load(UNUSED int count, char **arguments,
                                                 char **environment) {
    tools_note_arguments(arguments);
    if (is_wanted()) restart_with_fixed_addresses(arguments, environment);
    start_up();
}
