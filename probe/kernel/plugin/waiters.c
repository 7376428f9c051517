#include "kernel/plugin/waiters.h"

#include "kernel/plugin/api.h"
#include "kernel/plugin/quiescence.h"

#define LONG_POLL (500 * MICROSECOND)
#define SHORT_POLL (20 * MICROSECOND)
#define BETWEEN_RESTARTS MILLISECOND

struct actor *waiters[MAX_ACTORS];
uint32_t waiter_count, pending_count;

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void waiters_begin_run(void) {
    waiter_count = pending_count = 0;
    EACH_CPU(cpu) {
        cpu->waiter = NULL;
        cpu->has_restarted = false;
    }
}

void waiters_wake(void) { pthread_cond_broadcast(&changed); }

bool waiters_enter(struct actor *actor, struct wait wait) {
    bool is_new = actor->wait.kind != wait.kind || actor->wait.rank != wait.rank;
    if (is_new) {
        waiters_leave(actor);
        actor->wait = wait;
        waiters[waiter_count++] = actor;
        pending_count += wait.is_before_step;
        quiescence_reset();
        waiters_wake();
    }
    actor->cpu->waiter = actor;
    actor->cpu->has_restarted = false;
    return is_new;
}

void waiters_leave(struct actor *actor) {
    if (actor->wait.kind == WAIT_NONE) return;
    uint32_t kept = 0;
    EACH_WAITER(other) if (other != actor) waiters[kept++] = other;
    waiter_count = kept;
    pending_count -= actor->wait.is_before_step;
    actor->wait.kind = WAIT_NONE;
    actor->cpu->waiter = NULL;
    actor->cpu->has_restarted = false;
    quiescence_reset();
}

static void restart_if_due(struct actor *actor) {
    struct cpu *cpu = actor->cpu;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    bool is_due = cpu->restart_round != restart_round || now - cpu->restarted_at > BETWEEN_RESTARTS;
    uintptr_t return_address = cpu->restart.return_address;
    cpu->restart_round = restart_round;
    if (!is_due || !return_address || !cpu_loop_exit_restore || !qemu_get_cpu) return;
    actor->restart_stack = cpu->registers->general[RSP];
    actor->restart_data = cpu->restart.callback_data;
    actor_go_on(actor);
    cpu->waiter = NULL;
    cpu->has_restarted = true;
    cpu->restarted_at = now;
    pthread_mutex_unlock(&run_mutex);
    cpu_loop_exit_restore(qemu_get_cpu((int)(cpu - cpus)), return_address);
}

bool waiters_poll(struct actor *actor) {
    uint32_t run = run_number, round = restart_round;
    bool is_near = quiescence_survey();
    if (round != restart_round) waiters_wake();
    restart_if_due(actor);
    struct timespec until =
        to_timespec(sys_clock(CLOCK_MONOTONIC) + (is_near ? SHORT_POLL : LONG_POLL));
    pthread_cond_clockwait(&changed, &run_mutex, CLOCK_MONOTONIC, &until);
    return run_is_on && run == run_number;
}
