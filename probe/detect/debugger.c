#include "detect/debugger.h"

#include "ipc/client.h"
#include "state/heap.h"
#include "state/modules.h"
#include "state/patches.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

struct debugger *debugger;
bool debugger_has_seen_end;

static struct {
    uint64_t arrivals;
    bool is_passed;
} progress[MAX_STORY_POINTS];

static siginfo_t last_signal;
static ucontext_t *interrupted;
static bool has_met;

// A preloaded probe is known by a link that will be gone when a core file is opened.
static void take_real_name(void) {
    static char path[PATH_MAX];
    for (struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        if (is_probe((uintptr_t)library->l_ld) && realpath(library->l_name, path))
            library->l_name = path;
}

void debugger_prepare(const char *folder) {
    debugger = map_shared_file(folder, "debugger", sizeof *debugger);
    if (debugger) channel_before_end = debugger_at_end;
}

// gdb has a breakpoint here.
__attribute__((noinline, used)) static void deadheat_stop(void) {
    __asm__ volatile("" ::: "memory");
}

static void await_debugger(int64_t step) {
    // Reserved memory is left out of core files, because gdb would write all of it.
    SYS(SYS_madvise, HEAP_START, heap_top() - HEAP_START, MADV_DODUMP);
    debugger->step = step;
    if (debugger->process) return;
    const struct module *probe = module_at((uintptr_t)deadheat_stop);
    debugger->probe_low = probe->low;
    debugger->probe_high = probe->high;
    debugger->stop_function = (uintptr_t)deadheat_stop;
    debugger->own_address = (uintptr_t)debugger;
    take_real_name();
    // Yama otherwise lets only an ancestor attach, and gdb is another child of Deadheat's.
    SYS(SYS_prctl, PR_SET_PTRACER, debugger->deadheat);
    STORE(debugger->process, SYS(SYS_getpid));
    while (LOAD(debugger->session) == SESSION_AWAITED) sys_sleep(MILLISECOND);
}

static void stop(int64_t step) {
    await_debugger(step);
    deadheat_stop();
}

void debugger_at_start(void) {
    if (debugger && debugger->first_step == STOP_AT_START) {
        debugger->first_step = STOP_AT_END;
        stop(STOP_AT_START);
    }
}

// As Point.admits, by which the story was told. It begins with the first rival.
void debugger_before_step(const struct thread *thread) {
    uint64_t site = site_of(thread->step.pc);
    int64_t step = 0;
    for (uint64_t i = 0; site && i < MIN(debugger->point_count, MAX_STORY_POINTS); i++) {
        const struct story_point *point = &debugger->points[i];
        if (point->site != site || (point->thread && point->thread != thread->name)) continue;
        if (++progress[i].arrivals < point->nth || !has_had_rivals || progress[i].is_passed)
            continue;
        progress[i].is_passed = true;
        step = MAX(step, point->step);
    }
    if (debugger->first_step == STOP_AT_END || step < debugger->first_step) return;
    debugger->first_step = STOP_AT_END;
    stop(step);
}

void debugger_at_race(const struct step *a, const struct step *b) {
    uint64_t first = site_of(a->pc), second = site_of(b->pc);
    if (has_met || MIN(first, second) != MIN(debugger->race_sites[0], debugger->race_sites[1]) ||
        MAX(first, second) != MAX(debugger->race_sites[0], debugger->race_sites[1]))
        return;
    has_met = true;
    stop(STOP_AT_END);
}

void debugger_at_exit(void) {
    if (debugger && debugger->stops_at_exit) stop(STOP_AT_END);
}

void debugger_note_signal(const siginfo_t *signal, ucontext_t *machine) {
    // gdb keeps SIGTRAP for itself.
    if (!debugger || signal->si_signo == SIGTRAP) return;
    // Only the old code has symbols and unwind tables.
    greg_t *next = &machine->uc_mcontext.gregs[REG_RIP];
    *next = (greg_t)patches_original_of(*next);
    last_signal = *signal;
    interrupted = machine;
}

// The signal stays pending until the return from its handler restores the mask.
_Noreturn static void repeat_signal(void) {
    uint64_t all = UINT64_MAX;
    SYS(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    SYS(SYS_rt_tgsigqueueinfo, SYS(SYS_getpid), SYS(SYS_gettid), last_signal.si_signo,
        &last_signal);
    __asm__ volatile("mov %0, %%rsp; syscall"
                     :
                     : "r"(interrupted), "a"(SYS_rt_sigreturn)
                     : "memory");
    __builtin_unreachable();
}

void debugger_at_end(void) {
    bool is_ordinary = client && client->run.has_ended_run;
    if (debugger_has_seen_end || channel->tally.limit || is_ordinary) return;
    await_debugger(STOP_AT_END);
    debugger_has_seen_end = true;
    if (interrupted) repeat_signal();
    deadheat_stop();
}
