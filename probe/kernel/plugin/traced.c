#include "kernel/plugin/traced.h"

#include "kernel/plugin/calls.h"
#include "kernel/plugin/stacks.h"
#include "kernel/plugin/stages.h"
#include "kernel/plugin/steps.h"

// Only the workload's own count, since those of other actors come and go by chance.
static void note_branch(struct actor *actor, uint64_t block) {
    if (LIKELY(!(channel->plan.extras & EXTRA_BRANCHES)) || !actor->is_workload ||
        stage_is_skipped(actor))
        return;
    channel->branches[scramble(scramble(actor->last_block) + block) % GUEST_BRANCHES] = 1;
    actor->last_block = block;
}

static void on_block(unsigned cpu, void *block) {
    struct actor *actor = actor_running_on(cpu, REGISTERS_OF_CALLER);
    if (!actor) return;
    step_end_if_open(actor);
    actor->is_sleeping = false;
    stack_unwind(actor, actor->cpu->registers->general[RSP]);
    note_branch(actor, (uint64_t)block);
}

static void on_entry(unsigned cpu, void *site) {
    struct actor *actor = actor_running_on(cpu, REGISTERS_OF_CALLER);
    if (!actor) return;
    step_end_if_open(actor);
    if (stack_enter(actor, site) && !stage_is_skipped(actor)) calls_enter(actor);
    note_branch(actor, ((const struct site *)site)->pc);
}

static void note_place(struct actor *actor, struct site *site) {
    stack_top(actor)->at = site;
    if (LIKELY(!channel->plan.stop)) return;
    // A replay that is to stop for a debugger shows it these.
    actor->kept = *actor->cpu->registers;
    actor->kept.pc = site->pc;
}

static void on_flow(unsigned cpu, void *data) {
    struct site *site = data;
    struct actor *actor = actor_running_on(cpu, REGISTERS_OF_CALLER);
    if (!actor) return;
    note_place(actor, site);
    actor->callee = site->instruction.displacement;
    struct frame *frame = stack_top(actor);
    if (site->instruction.action == ACTION_JUMP) frame->has_left = true;
    if (site->instruction.action == ACTION_RETURN)
        stack_unwind(actor, actor->cpu->registers->general[RSP] + 1);
}

static void before_access(unsigned cpu, void *data) {
    static const enum event_kind kinds[] = {[ACTION_READ] = STEP_READ,
                                            [ACTION_WRITE] = STEP_WRITE,
                                            [ACTION_UPDATE] = STEP_READ,
                                            [ACTION_ATOMIC] = STEP_ATOMIC_WRITE};
    struct site *site = data;
    const struct instruction *what = &site->instruction;
    struct restart restart = {what->can_restart ? (uintptr_t)__builtin_return_address(0) : 0, site};
    struct actor *actor = actor_arriving_on(cpu, REGISTERS_OF_CALLER, restart);
    cpus[cpu].accessing = NULL;
    if (!actor) return;
    uint64_t address = decode_address(what, actor->cpu->registers);
    note_place(actor, site);
    if (step_is_shared(actor, address)) {
        step_begin(actor, kinds[what->action], address, what->size, STEP_IS_ACCESS);
        cpus[cpu].accessing = site;
    } else {
        // It is no step, but it may be what faults.
        actor->step = (struct step){site, address, what->size, .kind = kinds[what->action]};
    }
    actor_go_on(actor);
}

// QEMU 7.2 also calls this for later accesses of other code, which are ignored.
static void after_access(unsigned index, UNUSED uint32_t access, uint64_t address, void *data) {
    struct cpu *cpu = &cpus[index];
    struct site *site = data;
    if (cpu->accessing != site || !LOAD(run_is_on)) return;
    cpu->accessing = NULL;
    struct actor *actor = cpu->actor;
    if (!actor || actor->progress != STEP_IS_ACCESS || actor->step.site != site) return;
    if (UNLIKELY(address != actor->step.address)) {
        site->is_unpredictable = true;
        channel->tally.mispredicted++;
    }
    step_end(actor);
    if (site->instruction.action == ACTION_UPDATE && actor->step.kind == STEP_READ) {
        step_begin(actor, STEP_WRITE, address, actor->step.size, STEP_IS_ACCESS);
        cpu->accessing = site;
    }
}

void traced_instrument(struct cpu *cpu, struct qemu_plugin_insn *instruction,
                       const struct function *function, bool starts_block) {
    uint64_t pc = qemu_plugin_insn_vaddr(instruction);
    size_t length = MIN(qemu_plugin_insn_size(instruction), LONGEST_INSTRUCTION);
    uint8_t bytes[2 * LONGEST_INSTRUCTION] = {0};
    if (!machine_read(cpu, pc, bytes, length)) return;
    struct instruction what = decode(bytes, length, pc);
    if (what.action == ACTION_JUMP && sites_function_around(what.displacement))
        what.action = ACTION_NONE;
    bool is_entry = starts_block && function->is_entry && pc == function->low;
    if (starts_block && !is_entry) call_before(instruction, on_block, (void *)pc);
    if (what.action == ACTION_NONE && !is_entry) return;

    LOCKED;
    struct site *site = site_at(pc);
    if (!site) return;
    site->instruction = what;
    site->is_of_helper = function->is_helper;
    site->begins_sequence =
        what.action == ACTION_READ && what.size == 4 && decode_begins_sequence(cpu, pc + length);
    if (is_entry) call_before(instruction, on_entry, site);
    if (what.action >= ACTION_CALL) {
        call_before(instruction, on_flow, site);
    } else if (what.action != ACTION_NONE) {
        call_before(instruction, before_access, site);
        qemu_plugin_register_vcpu_mem_cb(instruction, after_access, QEMU_CALLBACK_NO_REGISTERS,
                                         QEMU_READS_AND_WRITES, site);
    }
}
