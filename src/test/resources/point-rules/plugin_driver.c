// Replaces what is around probe/kernel/plugin/points.c. That blocks while it holds an actor, so
// each arrival is a coroutine.
#include "kernel/plugin/holds.h"
#include "kernel/plugin/points.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/turns.h"
#include "kernel/plugin/waiters.h"

#include <string.h>
#include <ucontext.h>

#include "driver.h"

struct task {
    struct actor actor;
    struct step_to_take step;
    enum hold_end end;
    ucontext_t context;
    char stack[1 << 16];
};

static struct guest_channel memory;
struct guest_channel *channel = &memory;
struct actor *waiters[THREADS];
uint32_t waiter_count;

static struct task tasks[THREADS + 1];
static struct site sites[SITES];
static ucontext_t driver;
static const struct actor *preferred;

#define EACH_TASK(name) for (struct task *name = tasks + 1; name <= tasks + THREADS; name++)

struct site *site_for_plan(uint64_t pc) {
    return &sites[pc];
}

void waiters_wake(void) {}

void turns_give_up(UNUSED const struct actor *actor, const struct actor *next) { preferred = next; }

bool stack_matches(struct actor *actor, const struct point *point) {
    const struct step_to_take *step = &((struct task *)actor)->step;
    return point->caller_count <= step->caller_count &&
           !memcmp(point->callers, step->callers, point->caller_count * sizeof *point->callers);
}

static void set_wait(struct actor *actor, struct wait wait) {
    actor->wait = wait;
    waiter_count = 0;
    EACH_TASK(task) if (task->actor.wait.kind) waiters[waiter_count++] = &task->actor;
}

enum hold_end holds_wait(struct actor *actor, struct wait wait, UNUSED uint64_t limit) {
    struct task *task = (struct task *)actor;
    set_wait(actor, wait);
    swapcontext(&task->context, &driver);
    set_wait(actor, (struct wait){0});
    return task->end;
}

static void end_hold(struct task *task, enum hold_end end) {
    task->end = end;
    swapcontext(&driver, &task->context);
}

static void end_holds_that_are_met(void) {
    EACH_TASK(task) {
        if (!wait_is_met(&task->actor)) continue;
        end_hold(task, HOLD_MET);
        return end_holds_that_are_met();
    }
}

static void begin(void) {
    EACH_TASK(task) {
        int number = task - tasks;
        task->actor.is_workload = number < FIRST_KERNEL_THREAD;
        task->actor.name = NAME_OF_THREAD_0 + MIN(number, FIRST_KERNEL_THREAD);
    }
    points_begin_run();
}

static void run_arrival(int thread) {
    points_arrive(&tasks[thread].actor);
    points_hold(&tasks[thread].actor);
}

static void arrive(int thread, const struct step_to_take *step) {
    struct task *task = &tasks[thread];
    task->step = *step;
    task->actor.step = (struct step){&sites[step->site], step->address, 4, .kind = step->kind};
    getcontext(&task->context);
    task->context.uc_stack = (stack_t){.ss_sp = task->stack, .ss_size = sizeof task->stack};
    task->context.uc_link = &driver;
    makecontext(&task->context, (void (*)(void))run_arrival, 1, thread);
    swapcontext(&driver, &task->context);
    end_holds_that_are_met();
}

static int pass(int thread) {
    preferred = NULL;
    points_pass(&tasks[thread].actor);
    int follower = preferred ? (const struct task *)preferred - tasks : 0;
    end_holds_that_are_met();
    return follower;
}

static void give_up(bool is_whole_chain) {
    struct task *first = NULL;
    EACH_TASK(task)
    if (task->actor.wait.rank > (first ? first->actor.wait.rank : 0)) first = task;
    if (first) end_hold(first, is_whole_chain ? HOLD_AT_LIMIT : HOLD_ALL_IDLE);
    end_holds_that_are_met();
}

static bool is_held(int thread) { return tasks[thread].actor.wait.kind; }

static const struct pending_points *points_of(int thread) { return &tasks[thread].actor.points; }
