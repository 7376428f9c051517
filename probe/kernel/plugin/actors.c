#include "kernel/plugin/actors.h"

#include <string.h>

enum { SLOTS = 4 * MAX_ACTORS };

// The fields of the kernel's preempt_count.
enum { IN_SOFT_INTERRUPT = 0x100, IN_HARD_INTERRUPT = 0xF0000, IN_NMI = 0xF00000 };

struct actor actors[MAX_ACTORS];
uint32_t actor_count;

static struct slot {
    uint64_t key;
    struct actor *actor;
} slots[SLOTS];
static uint32_t thread_count;

static uint64_t key_on(const struct cpu *cpu) {
    uint32_t count = *cpu->preempt_count;
    if (LIKELY(!(count & (IN_SOFT_INTERRUPT | IN_HARD_INTERRUPT | IN_NMI))))
        return *cpu->current_task;
    return 4 * (cpu - cpus) + (count & IN_NMI ? 3 : count & IN_HARD_INTERRUPT ? 2 : 1);
}

static struct slot *slot_for(uint64_t key) {
    size_t index = scramble(key) % SLOTS;
    while (slots[index].key && slots[index].key != key) index = (index + 1) % SLOTS;
    return &slots[index];
}

// A task's memory serves another once it has ended, so this replaces any earlier actor.
static struct actor *add(uint64_t key) {
    struct slot *slot = slot_for(key);
    if (slot->actor) slot->actor->key = 0;
    slot->actor = NULL;
    if (actor_count == MAX_ACTORS) return NULL;
    struct actor *actor = &actors[actor_count++];
    memset(actor, 0, offsetof(struct actor, locks));
    actor->key = key;
    actor->name = key < KERNEL_HALF ? INTERRUPT_NAME : KERNEL_THREAD_NAME;
    actor->takes_turns = channel->plan.takes_turns && actor->name == KERNEL_THREAD_NAME;
    actor->number = NO_NUMBER;
    actor->frames[0] = (struct frame){.stack_pointer = UINT64_MAX};
    *slot = (struct slot){key, actor};
    return actor;
}

void actors_begin_run(struct cpu *cpu_of_agent) {
    memset(slots, 0, sizeof slots);
    actor_count = 0;
    thread_count = 1;
    add(*cpu_of_agent->current_task)->is_agent = true;
}

struct actor *actor_of_task(uint64_t task) {
    // An empty slot has no actor.
    return slot_for(task)->actor;
}

static struct actor *actor_on(unsigned index, const struct registers *registers) {
    if (!LOAD(run_is_on)) return NULL;
    struct cpu *cpu = &cpus[index];
    cpu->registers = registers;
    uint64_t key = key_on(cpu);
    struct actor *actor = cpu->actor;
    cpu->spins = 0;
    if (UNLIKELY(!actor || actor->key != key)) {
        LOCKED;
        actor = actor_of_task(key);
        if (!actor) actor = add(key);
        if (!actor) return NULL;
        cpu->actor = actor;
    }
    actor->cpu = cpu;
    return actor->is_agent ? NULL : actor;
}

struct actor *actor_running_on(unsigned index, const struct registers *registers) {
    struct actor *actor = actor_on(index, registers);
    return actor && !actor->restart_stack ? actor : NULL;
}

struct actor *actor_arriving_on(unsigned index, const struct registers *registers,
                                struct restart restart) {
    struct actor *actor = actor_on(index, registers);
    if (!actor) return NULL;
    if (UNLIKELY(actor->restart_stack)) {
        if (actor->restart_stack != registers->general[RSP] ||
            actor->restart_data != restart.callback_data)
            return NULL;
        actor->restart_stack = 0;
        actor->is_resuming = true;
    }
    actor->cpu->restart = restart;
    return actor;
}

void actors_create(struct cpu *cpu, uint64_t task) {
    struct actor *creator = actor_of_task(*cpu->current_task), *child = add(task);
    if (!creator || !child || !(creator->is_agent || creator->is_workload)) return;
    child->is_workload = true;
    child->stage = STAGE_FORKING;
    if (creator->is_agent) {
        child->stage = STAGE_LOADING;
        child->name = MAIN_THREAD_NAME;
        child->number = 0;
        return;
    }
    child->creator = creator;
    child->name = creator->name * THREAD_NAME_FACTOR + ++creator->children;
    child->number = (int)thread_count++;
    run_emit(
        (struct event){.kind = EVENT_THREAD, .value = creator->number, .nth = creator->children});
    if (channel->plan.recording)
        run_emit((struct event){.kind = STEP_CREATE,
                                .thread = creator->number,
                                .address = task,
                                .value = child->number});
}

uint32_t actor_number(struct actor *actor) {
    if (actor->number == NO_NUMBER) {
        actor->number = (int)thread_count++;
        run_emit((struct event){.kind = EVENT_THREAD, .size = actor->name});
    }
    return actor->number;
}
