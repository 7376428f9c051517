#include "kernel/plugin/quiescence.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/plugin/waiters.h"

#define NAP_OF_A_SPIN (60 * MICROSECOND)

enum { SPINS_OF_A_WAIT = 64, SPINS_IN_VAIN = 2 };

// A CPU may spin for a waiter's answer to an interrupt. So when all seems quiet, the waiters let
// interrupts in, and then whatever spins must be seen to spin on.
static enum { BUSY, RESTARTING, WATCHING_SPINS, QUIESCENT } state;

uint32_t restart_round;

static uint64_t progress_seen, pauses_seen[GUEST_CPUS];
static int main_thread;

static int open_state_of(int thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void quiescence_prepare(void) { main_thread = open_state_of(getpid()); }

bool quiescence_note_idle(struct cpu *cpu, bool is_idle) {
    if (!cpu->host_thread) {
        pthread_getcpuclockid(pthread_self(), &cpu->host_clock);
        STORE(cpu->host_thread, open_state_of(gettid()));
    }
    cpu->spins = 0;
    cpu->has_restarted = false;
    STORE(cpu->is_idle, is_idle);
    return is_idle;
}

// A spinning CPU gives up the host's core, which the CPU that it waits for may need.
bool quiescence_note_pause(struct cpu *cpu) {
    cpu->pauses++;
    if (++cpu->spins <= SPINS_OF_A_WAIT) return cpu->spins == SPINS_OF_A_WAIT;
    if (LOAD(waiter_count))
        sys_sleep(NAP_OF_A_SPIN);
    else
        sched_yield();
    return false;
}

// A thread that has been woken may wait long for a core.
static bool wants_to_run(int thread) {
    char text[128] = "";
    if (!thread || pread(thread, text, sizeof text - 1, 0) < 0) return false;
    const char *end_of_name = strrchr(text, ')');
    return end_of_name && end_of_name[1] && end_of_name[2] == 'R';
}

static bool is_spinning(const struct cpu *cpu) {
    return !cpu->waiter && !LOAD(cpu->is_idle) && LOAD(cpu->spins) >= SPINS_OF_A_WAIT;
}

static bool is_any_cpu_busy(void) {
    EACH_CPU(cpu) {
        if (cpu->waiter ? wait_is_met(cpu->waiter)
                        : !LOAD(cpu->is_idle) && !cpu->has_restarted && !is_spinning(cpu))
            return true;
    }
    return false;
}

static bool is_any_cpu_waking(void) {
    EACH_CPU(cpu) if (LOAD(cpu->is_idle) && wants_to_run(cpu->host_thread)) return true;
    return wants_to_run(main_thread);
}

bool quiescence_seems_reached(void) { return !is_any_cpu_busy() && !is_any_cpu_waking(); }

uint64_t quiescence_progress(bool counts_entries) {
    uint64_t sum = 0;
    EACH_CPU(cpu) sum += LOAD(cpu->task_steps) + (counts_entries ? LOAD(cpu->entries) : 0);
    return sum;
}

static bool is_state_over(void) {
    EACH_CPU(cpu) {
        if (cpu->has_restarted && !is_spinning(cpu)) return false;
        if (state == RESTARTING && cpu->waiter && cpu->restart_round != restart_round) return false;
        if (state == WATCHING_SPINS && is_spinning(cpu) &&
            LOAD(cpu->pauses) - pauses_seen[cpu - cpus] < SPINS_IN_VAIN)
            return false;
    }
    return !is_any_cpu_waking() && !is_any_cpu_busy();
}

bool quiescence_survey(void) {
    uint64_t progress = quiescence_progress(true);
    bool is_busy = is_any_cpu_busy();
    if (is_busy || progress != progress_seen) state = BUSY;
    progress_seen = progress;
    if (is_busy || state == QUIESCENT) return false;
    if (!is_state_over()) return true;
    restart_round += state == BUSY;
    EACH_CPU(cpu) pauses_seen[cpu - cpus] = LOAD(cpu->pauses);
    state++;
    return true;
}

bool quiescence_is_reached(void) {
    return state == QUIESCENT && quiescence_progress(true) == progress_seen && !is_any_cpu_busy();
}

void quiescence_reset(void) { state = BUSY; }
