// Forks. The child comes under control as a process with one thread.
#include "base/real.h"
#include "detect/recorder.h"
#include "hooks/libc/daemon_handoff.h"
#include "hooks/libc/preparation.h"
#include "hooks/libc/process.h"
#include "ipc/run_token.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "state/heap.h"
#include "state/lock_owners.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *dso);

// The call of fork that is under way. The C library's own, as in daemon, have no site.
static __thread uintptr_t fork_site;

// Such a child only prepares to execute a program. A real vfork's would share its parent's locks.
static __thread bool is_borrowing;

// The step comes after the program's own handlers, which may take locks, and just before the copy.
static void before_fork(void) {
    daemon_handoff_before_fork();
    process_take_fork_step(!is_borrowing, is_borrowing ? "vfork" : NULL, fork_site);
}

static bool joins_run(void) {
    struct thread *thread = self;
    if (!follows_children || !controlled || !thread || thread->inside || is_borrowing) return false;
    thread->inside = true;
    thread->deferred_count = 0;
    thread->has_deferred = thread->cancel_deferred = heap_latch = false;
    if (!run_token_join()) return false;
    owners_note_fork();
    scheduler_start_forked(thread);
    probe_leave(thread);
    return true;
}

static void in_child(void) {
    if (joins_run()) return;
    process_leave_control();
    daemon_handoff_in_child();
}

void forks_prepare(void) {
    static bool is_watching;
    if (!is_watching) REAL(__register_atfork)(before_fork, NULL, in_child, NULL);
    is_watching = true;
}

// A child runs its handlers in order of registration, and the probe's must be the first.
EXPORT int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void),
                             void *dso) {
    forks_prepare();
    return REAL(__register_atfork)(before, parent, child, dso);
}

static pid_t fork_from(uintptr_t pc, bool borrows) {
    fork_site = pc;
    is_borrowing = borrows;
    pid_t child = REAL(fork)();
    fork_site = 0;
    is_borrowing = false;
    return child;
}

EXPORT pid_t fork(void) { return fork_from(CALLER, false); }

// A child of the real vfork would share the probe's state with its parent.
EXPORT pid_t vfork(void) { return fork_from(CALLER, true); }

EXPORT pid_t _Fork(void) {
    process_take_fork_step(true, NULL, CALLER);
    pid_t child = REAL(_Fork)();
    if (child == 0 && !joins_run()) process_leave_control();
    return child;
}

struct cloning {
    int (*routine)(void *);
    void *argument;
};

// It has a stack and a thread id that the C library knows nothing of, so it runs freely.
static int run_clone(void *record) {
    const struct cloning *cloning = record;
    process_leave_control();
    return cloning->routine(cloning->argument);
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_id = va_arg(rest, pid_t *);
    void *local_storage = va_arg(rest, void *);
    pid_t *child_id = va_arg(rest, pid_t *);
    va_end(rest);
    if (!(flags & CLONE_THREAD)) process_take_fork_step(false, "clone", CALLER);
    struct cloning cloning = {routine, argument};
    bool is_copy = routine && !(flags & (CLONE_VM | CLONE_SETTLS));
    return REAL(clone)(is_copy ? run_clone : routine, stack, flags, is_copy ? &cloning : argument,
                       parent_id, local_storage, child_id);
}

// A wait that blocks does so for real. A loop that only asks must let the child run.
static void before_wait(int options, uintptr_t pc) {
    struct thread *thread = follows_children && (options & WNOHANG) ? probe_enter() : NULL;
    if (!thread) return;
    scheduler_yield(thread, pc);
    probe_leave(thread);
}

// All that a child has done comes before its parent learns of its end.
static pid_t after_wait(pid_t child, uintptr_t pc) {
    bool is_recorded = controlled && channel->plan.recording == RECORD_DISTINCT && child > 0;
    struct thread *thread = is_recorded ? probe_enter() : NULL;
    if (!thread) return child;
    record_aside(thread, STEP_JOIN, (const void *)(PROCESS_SPACE + child), pc);
    probe_leave(thread);
    return child;
}

EXPORT pid_t wait(int *status) { return after_wait(REAL(wait)(status), CALLER); }

EXPORT pid_t waitpid(pid_t child, int *status, int options) {
    before_wait(options, CALLER);
    return after_wait(REAL(waitpid)(child, status, options), CALLER);
}

EXPORT pid_t wait4(pid_t child, int *status, int options, struct rusage *usage) {
    before_wait(options, CALLER);
    return after_wait(REAL(wait4)(child, status, options, usage), CALLER);
}

EXPORT int waitid(idtype_t kind, id_t child, siginfo_t *news, int options) {
    before_wait(options, CALLER);
    return REAL(waitid)(kind, child, news, options);
}
