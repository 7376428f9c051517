#include "state/call_tree.h"

#include "base/call_rules.h"
#include "state/modules.h"
#include "state/patches.h"

enum { MAX_CALLS = 1 << 22, RECENT_CALLS = 1 << 12 };

struct call *call_tree;
static uint32_t recent[RECENT_CALLS];
static uint32_t call_count = 1, named_count = 1;

void call_tree_prepare(void) { call_tree = reserve(0, MAX_CALLS * sizeof *call_tree); }

GENERAL_REGISTERS_ONLY static uint32_t call_within(uint32_t parent, const struct frame *frame) {
    uint64_t hash = (frame->caller + 3 * frame->callee + ((uint64_t)parent << 24));
    uint32_t *guess = &recent[(hash * 0x9E3779B97F4A7C15ULL >> 40) % RECENT_CALLS];
    const struct call *call = &call_tree[*guess];
    if (call->parent == parent && call->caller == frame->caller && call->callee == frame->callee)
        return *guess;
    for (uint32_t at = call_tree[parent].first_child; at; at = call_tree[at].sibling)
        if (call_tree[at].caller == frame->caller && call_tree[at].callee == frame->callee)
            return *guess = at;
    if (call_count == MAX_CALLS) return parent;
    struct call *fresh = &call_tree[call_count];
    fresh->caller = frame->caller;
    fresh->callee = frame->callee;
    fresh->parent = parent;
    fresh->depth = call_tree[parent].depth + 1;
    fresh->sibling = call_tree[parent].first_child;
    return *guess = call_tree[parent].first_child = call_count++;
}

GENERAL_REGISTERS_ONLY uint32_t call_tree_innermost(struct thread *thread) {
    uint32_t depth = MIN(thread->depth, MAX_CALL_DEPTH), known = depth;
    while (known > 0 && !thread->frames[known - 1].call) known--;
    uint32_t call = known ? thread->frames[known - 1].call : 0;
    for (; known < depth; known++)
        call = thread->frames[known].call = call_within(call, &thread->frames[known]);
    return call;
}

// By the file's name alone, which is the same on other machines.
static uint64_t name_of_module(uint64_t number) {
    static uint64_t names[MAX_MODULES];
    uint64_t *name = &names[number - 1];
    if (*name) return *name;
    for (const char *next = channel->modules[number - 1].path; *next; next++)
        *name = *next == '/' ? 0 : scramble(*name + (uint8_t)*next);
    return *name;
}

static uint64_t name_of_address(uintptr_t pc) {
    const struct module *module = module_at(pc);
    if (!module || !module->number || is_probe(pc)) return 0;
    return scramble(name_of_module(module->number) + pc - module->base);
}

void call_tree_name_all(void (*named)(const struct call *)) {
    for (; named_count < call_count; named_count++) {
        struct call *call = &call_tree[named_count];
        call->function = name_of_address(patches_original_of(call->callee));
        call->name = call_rules_name(call_tree[call->parent].name, name_of_address(call->caller),
                                     call->function);
        named(call);
    }
}
