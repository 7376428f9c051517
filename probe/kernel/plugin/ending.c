#include "kernel/plugin/ending.h"

#include <signal.h>
#include <string.h>

#include "kernel/plugin/heap.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/locks.h"
#include "kernel/plugin/quiescence.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/waiters.h"

#define WATCH_INTERVAL (10 * MILLISECOND)

// Long enough for disk I/O, whose completion may release a lock that another task took.
enum { IDLE_POLLS_OF_A_DEADLOCK = 50 };

void ending_finish(enum phase phase) {
    if (!run_is_on) return;
    EACH_CPU(cpu) {
        channel->tally.steps += cpu->steps;
        channel->tally.calls += cpu->calls;
    }
    STORE(run_is_on, false);
    STORE(channel->tally.phase, phase);
    waiters_wake();
}

static void report_pending(struct actor *actor, bool is_blocked) {
    struct step step = actor->step;
    if (actor->progress == STEP_IS_OVER) step = (struct step){.kind = STEP_YIELD};
    step.context = stack_context(actor);
    struct event where = record_event_of(actor, &step);
    struct actor *owner = locks_awaited_owner(actor);
    run_emit((struct event){
        .kind = EVENT_PENDING, .size = is_blocked, .value = owner ? actor_number(owner) + 1 : 0});
    run_emit(where);
}

static void report_others(const struct actor *culprit, enum failure_kind kind) {
    EACH_ACTOR(actor) {
        if (actor == culprit || !actor->cpu) continue;
        bool is_running = actor->cpu->actor == actor && !actor->cpu->is_idle;
        if (kind == FAILURE_DEADLOCK  ? locks_awaited_owner(actor) != NULL
            : kind == FAILURE_TIMEOUT ? actor->is_workload && actor->system_call
                                      : actor->wait.kind && actor->wait.is_before_step)
            report_pending(actor, !is_running || locks_awaited_owner(actor));
    }
}

void ending_fail(struct actor *actor, enum failure_kind kind, const struct step *step) {
    if (!run_is_on) return;
    struct event event = {.kind = EVENT_FAILURE, .size = kind};
    if (actor) {
        event.thread = actor_number(actor);
        event.context = stack_emit_context(stack_context(actor));
    }
    if (step) {
        event.address = step->address;
        event.nth = step_is_read(step) ? 1 : 2;
        heap_describe(step->address);
    }
    run_emit(event);
    report_others(actor, kind);
    if (channel->plan.stop == STOP_AT_END) ending_stop_for_debugger(actor);
    ending_finish(PHASE_FAILED);
}

void ending_stop_for_debugger(struct actor *actor) {
    struct guest_stop *stop = &channel->stop;
    if (stop->cpu) return;
    if (actor && stack_top(actor)->at) memcpy(stop->registers, &actor->kept, sizeof actor->kept);
    STORE(stop->cpu, actor ? actor->cpu - cpus + 1 : 1);
    while (LOAD(channel->order) != ORDER_GO_ON) sys_sleep(MILLISECOND);
}

static bool is_workload_stuck(void) {
    EACH_ACTOR(actor) {
        if (actor->is_workload && actor->depth) return !waiter_count && !holds_see_sleeper();
    }
    return false;
}

static void *watch(UNUSED void *unused) {
    for (uint64_t polls = 0, seen = 0;;) {
        sys_sleep(WATCH_INTERVAL);
        if (!LOAD(run_is_on)) continue;
        LOCKED;
        polls = quiescence_progress(true) == seen && is_workload_stuck()
                    ? polls + quiescence_seems_reached()
                    : 0;
        seen = quiescence_progress(true);
        channel->tally.stuck = polls * WATCH_INTERVAL;
        if (polls == IDLE_POLLS_OF_A_DEADLOCK && locks_form_cycle())
            ending_fail(NULL, FAILURE_DEADLOCK, NULL);
        if (LOAD(channel->order) == ORDER_TIME_OUT) ending_fail(NULL, FAILURE_TIMEOUT, NULL);
    }
    return NULL;
}

// QEMU's own threads must get all signals.
int ending_start_watch(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
