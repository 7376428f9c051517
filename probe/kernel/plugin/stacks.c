#include "kernel/plugin/stacks.h"

enum { MAX_CONTEXTS = 1 << 21, SLOTS = 2 * MAX_CONTEXTS };

// A context keeps its number from run to run, but each run reports it anew.
struct context {
    uint64_t pc;
    uint32_t caller, emitted_in;
};
static struct context contexts[MAX_CONTEXTS];
static uint32_t slots[SLOTS];
static uint32_t context_count = 1;

static uint32_t context_within(uint32_t caller, uint64_t pc) {
    size_t index = (scramble(caller) + pc % 1024) % SLOTS;
    while (slots[index] &&
           (contexts[slots[index]].pc != pc || contexts[slots[index]].caller != caller))
        index = (index + 1) % SLOTS;
    if (!slots[index]) {
        if (context_count == MAX_CONTEXTS) return caller;
        contexts[context_count] = (struct context){pc, caller, 0};
        slots[index] = context_count++;
    }
    return slots[index];
}

uint32_t stack_emit_context(uint32_t number) {
    struct context *context = &contexts[number];
    if (number && context->emitted_in != run_number) {
        context->emitted_in = run_number;
        run_emit((struct event){.kind = EVENT_CONTEXT,
                                .context = number,
                                .address = context->pc,
                                .value = stack_emit_context(context->caller)});
    }
    return number;
}

bool stack_enter(struct actor *actor, const struct site *callee) {
    uint64_t stack_pointer = actor->cpu->registers->general[RSP], return_address = 0;
    stack_unwind(actor, stack_pointer + 1);
    while (actor->depth && stack_top(actor)->has_left) actor->depth--;
    if (!actor->depth && actor->name == INTERRUPT_NAME) actor->takes_turns = false;
    if (actor->depth == MAX_FRAMES - 1) return false;
    machine_read(actor->cpu, stack_pointer, &return_address, sizeof return_address);
    const struct site *from = stack_top(actor)->at;
    actor->frames[actor->depth + 1] =
        (struct frame){.stack_pointer = stack_pointer,
                       .return_address = return_address,
                       .callee = callee,
                       .is_direct = from && from->pc + from->instruction.length == return_address};
    struct frame *frame = stack_top(actor) + 1;
    frame->is_quiet = frame->is_direct && actor->depth ? frame[-1].is_quiet : callee->is_of_helper;
    STORE(actor->depth, actor->depth + 1);
    return true;
}

static uint32_t callers_of(struct actor *actor, uint32_t depth) {
    const struct hook *call = actor->system_call;
    if (!depth) return call ? context_within(0, call->low) : 0;
    struct frame *frame = &actor->frames[depth];
    if (frame->context) return frame->context;
    const struct site *from = frame[-1].at;
    uint64_t caller = frame->return_address - 1;
    // A system call's own function may be traced too.
    if (call && depth == 1 && frame->callee->pc == call->low) return 0;
    bool is_called_by_system_call = call && caller >= call->low && caller < call->high;
    uint32_t context = is_called_by_system_call ? 0 : callers_of(actor, depth - 1);
    if (from) context = context_within(context, from->pc);
    return frame->context = frame->is_direct ? context : context_within(context, caller);
}

uint32_t stack_context(struct actor *actor) {
    const struct frame *frame = stack_top(actor);
    const struct site *at = frame->at ? frame->at : frame->callee;
    uint32_t callers = callers_of(actor, actor->depth);
    return at ? context_within(callers, at->pc) : callers;
}

bool stack_matches(struct actor *actor, const struct point *point) {
    uint32_t context = point->caller_count ? callers_of(actor, actor->depth) : 0;
    for (uint64_t i = 0; i < point->caller_count; i++) {
        if (contexts[context].pc != point->callers[i]) return false;
        context = contexts[context].caller;
    }
    return true;
}
