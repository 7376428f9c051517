// Code with no hook is either a wait or private work. Interrupting work would make a run depend on
// real time, so a place is first left alone for long. If the thread comes to a hook as soon as it
// has the turn again, it was waiting for the others, and all later runs interrupt it there at once.
//
// The switch is saved at the thread's last step. Two samples must find it after that same step,
// with time to run between them. It has then done all that it can do alone, also in a replay.
#include "sched/interrupts.h"

#include "ipc/processes.h"
#include "sched/replay.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "state/modules.h"
#include "state/patches.h"

#define TIME_TO_SETTLE (20 * MICROSECOND)
#define TIME_TO_LEAVE_A_WAIT (100 * MICROSECOND)

// Bytes around a sample that are taken for the same loop.
enum { LOOP_REACH = 64 };

static uint32_t wait_count(void) {
    return MIN(LOAD(channel->learned.wait_count), MAX_HOOKLESS_WAITS);
}

static bool is_known_wait(uint64_t site) {
    for (uint32_t i = 0; i < wait_count(); i++)
        if (channel->learned.waits[i] + LOOP_REACH - site <= 2ULL * LOOP_REACH) return true;
    return false;
}

enum sampling_time interrupts_sampling_time(void) {
    if (replay_is_playing()) return replay_expects_interrupt() ? SAMPLE_SOON : SAMPLE_NEVER;
    return wait_count() ? SAMPLE_SOON : SAMPLE_LATE;
}

// The C library may hold locks that the probe needs.
static bool can_interrupt(uintptr_t pc) {
    return module_at(pc) && !is_c_library(pc) && !is_probe(pc);
}

static bool is_due(struct thread *thread, uintptr_t pc) {
    struct sampling *own = &thread->sampling;
    uint64_t now = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    if (own->run_epoch != thread->run_epoch || own->steps != thread->steps) {
        own->run_epoch = thread->run_epoch;
        own->steps = thread->steps;
        own->since = now;
    }
    if (now - own->since < TIME_TO_SETTLE || !can_interrupt(pc)) return false;
    if (replay_is_playing()) return replay_interrupts_now(thread);
    return is_known_wait(site_of(pc)) ||
           now - own->since >= (wait_count() ? USER_TIME_BEFORE_SAMPLE : 0);
}

bool interrupts_take_sample(const siginfo_t *signal, const ucontext_t *machine) {
    if (!controlled || signal->si_signo != SAMPLE_SIGNAL || signal->si_code != SI_TKILL ||
        signal->si_pid != fork_server_pid)
        return false;
    struct thread *thread = self;
    uintptr_t pc = patches_original_of(machine->uc_mcontext.gregs[REG_RIP]);
    if (!thread || thread->inside || LOAD(channel->watch.run_epoch) != thread->run_epoch ||
        !is_due(thread, pc))
        return true;
    thread->sampling.site = 0;
    probe_enter();
    scheduler_interrupt(thread, pc);
    if (!is_known_wait(site_of(pc))) thread->sampling.site = site_of(pc);
    thread->sampling.resumed = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    probe_leave(thread);
    return true;
}

void interrupts_learn(struct thread *thread) {
    struct sampling *own = &thread->sampling;
    uint32_t count = wait_count();
    if (sys_clock(CLOCK_THREAD_CPUTIME_ID) - own->resumed < TIME_TO_LEAVE_A_WAIT &&
        count < MAX_HOOKLESS_WAITS && !is_known_wait(own->site)) {
        channel->learned.waits[count] = own->site;
        STORE(channel->learned.wait_count, count + 1);
    }
    own->site = 0;
}
