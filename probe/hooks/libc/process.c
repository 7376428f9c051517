#include "hooks/libc/process.h"

#include "base/real.h"
#include "detect/debugger.h"
#include "detect/recorder.h"
#include "hooks/libc/preparation.h"
#include "ipc/client.h"
#include "ipc/processes.h"
#include "sched/scheduler.h"
#include "sched/signal_landing.h"
#include "sched/turn.h"
#include "state/heap.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { MOST_ENTROPY_A_CALL = 256 };

static cpu_set_t allowed_processors;
static uint64_t entropy_drawn;

void process_leave_control(void) {
    if (!controlled) return;
    controlled = heap_latch = false;
    self = NULL;
    SYS(SYS_sched_setaffinity, 0, sizeof allowed_processors, &allowed_processors);
}

void process_take_fork_step(bool copies_memory, const char *call, uintptr_t pc) {
    struct thread *thread = follows_children ? probe_enter() : NULL;
    if (!thread) return;
    scheduler_take(thread, (struct step){.pc = pc,
                                         .address = DESCRIPTOR_SPACE,
                                         .size = (size_t)MAX_DESCRIPTORS * DESCRIPTOR_STRIDE,
                                         .kind = STEP_FORK,
                                         .call = call});
    scheduler_step_done(thread);
    record_step(thread, copies_memory ? FORKED_RANK + ++thread->forks : 0);
    STORE(processes->run.is_shared, true);
    probe_leave(thread);
}

static void note_status(int status, UNUSED void *argument) {
    if (follows_children && processes->run.first_program == SYS(SYS_getpid))
        processes->run.first_status = status;
}

void process_count_status(void) {
    processes->run.first_program = (pid_t)SYS(SYS_getpid);
    on_exit(note_status, NULL);
}

void process_prepare(void) {
    SYS(SYS_sched_getaffinity, 0, sizeof allowed_processors, &allowed_processors);
}

void process_pin(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    int processor = sched_getcpu();
    if (client) client->run.processor = processor + 1;
    CPU_SET(processor, &one);
    SYS(SYS_sched_setaffinity, 0, sizeof one, &one);
}

// Every module with hooks needs the probe, so this comes after their destructors.
__attribute__((destructor)) static void before_exit(void) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_operation(thread, STEP_EXIT, NULL, SITE_EXIT);
    scheduler_step_done(thread);
    record_step(thread, SYS(SYS_getpid));
    if (processes_is_child()) landing_note_source(thread, SIGCHLD, false);
    if (!processes_is_child() || thread->index == 0) debugger_at_exit();
    probe_leave(thread);
}

EXPORT void _exit(int status) {
    before_exit();
    note_status(status, NULL);
    for (;;) SYS(SYS_exit_group, status);
}

static int show_processors(int error, size_t size, cpu_set_t *set) {
    if (error || !controlled) return error;
    bool is_as_allowed = (uint64_t)CPU_COUNT(&allowed_processors) == channel->plan.processors;
    fill_bytes(set, 0, size);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (is_as_allowed ? CPU_ISSET(cpu, &allowed_processors) : cpu < channel->plan.processors)
            CPU_SET_S(cpu, size, set);
    return 0;
}

EXPORT int sched_getaffinity(pid_t task, size_t size, cpu_set_t *set) {
    return show_processors(REAL(sched_getaffinity)(task, size, set), size, set);
}

EXPORT int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *set) {
    return show_processors(REAL(pthread_getaffinity_np)(handle, size, set), size, set);
}

EXPORT int get_nprocs(void) {
    return controlled ? (int)channel->plan.processors : REAL(get_nprocs)();
}

EXPORT long sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN ? get_nprocs() : REAL(sysconf)(name);
}

// What Python and its imports draw before the runs begin must be the same in a replay too.
static bool has_fixed_entropy(void) { return controlled || getenv(LATE_START_VARIABLE); }

EXPORT ssize_t getrandom(void *buffer, size_t length, unsigned flags) {
    if (!has_fixed_entropy()) return REAL(getrandom)(buffer, length, flags);
    uint64_t seed = controlled ? channel->plan.entropy : 0;
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)buffer)[i] = scramble(scramble(seed + scramble(own_number)) + ++entropy_drawn);
    return (ssize_t)length;
}

EXPORT int getentropy(void *buffer, size_t length) {
    if (!has_fixed_entropy() || length > MOST_ENTROPY_A_CALL)
        return REAL(getentropy)(buffer, length);
    return getrandom(buffer, length, 0) < 0 ? -1 : 0;
}
