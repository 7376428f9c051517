#include "kernel/plugin/hooks.h"

#include "kernel/plugin/deferred.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/heap.h"
#include "kernel/plugin/locks.h"
#include "kernel/plugin/record.h"
#include "kernel/plugin/slabs.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/stages.h"
#include "kernel/plugin/steps.h"
#include "kernel/plugin/turns.h"

enum { LONGEST_COPY = 1 << 12, RETURN_OPCODE = 0xC3, SAVED_CODE_SEGMENT = 136 };

static void leave_kernel(struct actor *actor) {
    step_end_if_open(actor);
    locks_release_all(actor);
    actor->depth = actor->rcu_depth = 0;
    actor->frames[0].at = NULL;
    actor->system_call = NULL;
    actor->sequence = actor->last_call = 0;
    actor->is_sleeping = actor->has_waited_for_readers = actor->has_stepped_in_call = false;
}

static void enter_call(struct actor *actor, const struct hook *hook) {
    if (!actor->is_resuming) {
        leave_kernel(actor);
        actor->system_call = hook;
        actor->system_calls++;
        actor->cpu->entries++;
    }
    if (actor->takes_turns) {
        LOCKED;
        turns_enter_call(actor);
    }
    actor->is_sleeping = hook->role == ROLE_SLEEPING_CALL;
}

// Old kernels return to user space through no function, so this may be the first sign of it.
static void note_fault(struct actor *actor, uint64_t saved_registers) {
    uint8_t segment = 0;
    machine_read(actor->cpu, saved_registers + SAVED_CODE_SEGMENT, &segment, 1);
    if (segment & 3) leave_kernel(actor);
    actor->cpu->entries++;
}

static void note_timer(const struct actor *actor, uint64_t timer, bool is_high_resolution) {
    if (!actor->is_workload || !actor->depth) return;
    LOCKED;
    deferred_note_timer(timer, is_high_resolution);
}

static void acquire(struct actor *actor, enum role role, uint64_t address, bool is_direct) {
    bool is_attempt = role == ROLE_TRY_LOCK || role == ROLE_TRY_READ_LOCK;
    enum event_kind kind = role == ROLE_LOCK || role == ROLE_TRY_LOCK ? STEP_LOCK : STEP_READ_LOCK;
    if (address < KERNEL_HALF) return;
    // One that untraced code takes for traced code is a step too, so that a hold can come before
    // it.
    if (!actor->is_resuming && actor->progress == STEP_IS_CALL && actor->step.is_indirect)
        step_end(actor);
    if (is_direct || actor->is_resuming ||
        (actor->progress == STEP_IS_OVER && actor->depth && stack_top(actor)->at)) {
        step_begin(actor, kind, address, 1, is_attempt ? STEP_IS_ATTEMPT : STEP_IS_CALL);
        actor->step.is_indirect = !is_direct;
    } else if (actor->progress == STEP_IS_OVER) {
        locks_take(actor, (struct step){.address = address, .size = 1, .kind = kind});
    }
}

static void release_block(struct actor *actor, uint64_t address, bool is_direct) {
    uint32_t size = is_direct ? slabs_object_size(actor->cpu, address) : 0;
    if (size) step_begin(actor, STEP_FREE, address, size, STEP_IS_CALL);
    heap_freed(actor, address);
}

static void release_blocks(struct actor *actor, uint64_t count, uint64_t array) {
    uint64_t block;
    for (uint64_t i = 0;
         i < count && machine_read(actor->cpu, array + i * sizeof block, &block, sizeof block); i++)
        heap_freed(actor, block);
}

// The source of a copy is taken to be read at once.
static void copy(struct actor *actor, const uint64_t *arguments, bool has_source) {
    bool has_read = actor->is_resuming && actor->step.kind == STEP_WRITE;
    uint32_t size = MIN(arguments[RDX], LONGEST_COPY);
    if (size && has_source && !has_read && step_is_shared(actor, arguments[RSI]))
        step_begin(actor, STEP_READ, arguments[RSI], size, STEP_IS_CALL);
    if (size && step_is_shared(actor, arguments[RDI])) {
        actor->is_resuming = has_read;
        if (!has_read) step_end_if_open(actor);
        step_begin(actor, STEP_WRITE, arguments[RDI], size, STEP_IS_CALL);
    }
}

static void fail(struct actor *actor) {
    LOCKED;
    const struct site *at = actor ? stack_top(actor)->at : NULL;
    bool is_at_access = at && at == actor->step.site && at->instruction.action < ACTION_CALL;
    ending_fail(actor, FAILURE_SIGNAL, is_at_access ? &actor->step : NULL);
}

// What the actor has done so far came, in this run, before what the task does next.
static void note_wake(struct actor *actor, uint64_t task) {
    if (!record_is_on()) return;
    LOCKED;
    struct actor *woken = actor_of_task(task);
    if (actor->number == NO_NUMBER || !woken) return;
    record_bare_step(actor, STEP_IO, task);
    woken->was_woken = true;
}

// A join need not enter the kernel, so one is assumed unless the creator is at work in a call.
static void note_exit(struct actor *actor) {
    const struct actor *creator = actor->creator;
    const struct hook *call = creator ? LOAD(creator->system_call) : NULL;
    leave_kernel(actor);
    if (!record_is_on() || !creator ||
        (call && call->role != ROLE_WAITING_CALL && call->role != ROLE_FORKING_CALL))
        return;
    LOCKED;
    run_emit((struct event){.kind = STEP_JOIN, .thread = creator->number, .address = actor->key});
}

static void apply_role(struct actor *actor, const struct hook *hook, bool is_direct) {
    const uint64_t *arguments = actor->cpu->registers->general;
    stages_note(actor, hook->role);
    switch (hook->role) {
    case ROLE_SYSTEM_CALL ... ROLE_FORKING_CALL:
        return enter_call(actor, hook);
    case ROLE_PAGE_FAULT:
        return note_fault(actor, arguments[RDI]);
    case ROLE_QUEUE_WORK:
        if (actor->is_workload && actor->depth && channel->plan.takes_turns)
            deferred_move_work(actor->cpu);
        return;
    case ROLE_ARM_TIMER:
    case ROLE_ARM_HRTIMER:
        return note_timer(actor, arguments[RDI], hook->role == ROLE_ARM_HRTIMER);
    case ROLE_BULK_FREE:
        return release_blocks(actor, arguments[RSI], arguments[RDX]);
    case ROLE_RETURN:
        return leave_kernel(actor);
    case ROLE_EXIT:
        return note_exit(actor);
    case ROLE_SLEEP:
        actor->is_sleeping = true;
        return;
    case ROLE_WAKE:
        return note_wake(actor, arguments[RDI]);
    case ROLE_LOCK ... ROLE_TRY_READ_LOCK:
        return acquire(actor, hook->role, arguments[RDI], is_direct);
    case ROLE_UNLOCK:
        // Traced code may have jumped to the lock function, which then returned past it.
        if (actor->progress == STEP_IS_CALL && actor->step.address == arguments[RDI])
            step_end_if_open(actor);
        return locks_release(actor, arguments[RDI]);
    case ROLE_RCU_LOCK:
        actor->rcu_depth++;
        return;
    case ROLE_RCU_UNLOCK:
        actor->rcu_depth -= actor->rcu_depth > 0;
        return;
    case ROLE_GRACE_PERIOD:
        actor->has_waited_for_readers = true;
        return;
    case ROLE_FREE:
    case ROLE_CACHE_FREE:
        return release_block(actor, arguments[hook->role == ROLE_FREE ? RDI : RSI], is_direct);
    case ROLE_FILL:
    case ROLE_COPY:
        return copy(actor, arguments, hook->role == ROLE_COPY);
    default:
        return;
    }
}

static void on_hook(unsigned cpu, void *data) {
    const struct hook *hook = data;
    const struct registers *registers = REGISTERS_OF_CALLER;
    struct restart restart = {(uintptr_t)__builtin_return_address(0), hook};
    struct actor *actor = actor_arriving_on(cpu, registers, restart);
    if (!LOAD(run_is_on)) return;
    if (hook->role == ROLE_FAILURE) {
        fail(actor);
    } else if (hook->role == ROLE_CHECK_ALLOCATION) {
        heap_allocated(&cpus[cpu], actor, registers->general[RDX]);
    } else if (hook->role == ROLE_CREATE) {
        LOCKED;
        actors_create(&cpus[cpu], registers->general[RDI]);
    } else if (actor) {
        bool is_direct = actor->callee == hook->low;
        if (is_direct || hook->is_for_any_caller) apply_role(actor, hook, is_direct);
        if (is_direct) actor->callee = 0;
    }
    if (actor) actor_go_on(actor);
}

static void on_allocation(unsigned cpu, UNUSED void *unused) {
    const struct registers *registers = REGISTERS_OF_CALLER;
    struct actor *actor = actor_running_on(cpu, registers);
    if (LOAD(run_is_on)) heap_allocated(&cpus[cpu], actor, registers->general[RAX]);
}

void hooks_instrument(struct qemu_plugin_insn *instruction, const struct hook *hook,
                      bool starts_block) {
    if (hook->role == ROLE_ALLOCATE) {
        const uint8_t *first_byte = qemu_plugin_insn_haddr(instruction);
        if (first_byte && *first_byte == RETURN_OPCODE)
            call_before(instruction, on_allocation, NULL);
    } else if (starts_block && qemu_plugin_insn_vaddr(instruction) == hook->low) {
        call_before(instruction, on_hook, (void *)hook);
    }
}
