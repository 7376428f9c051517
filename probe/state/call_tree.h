// Numbers the calls of a run. A call is a callee, its call site, and the call that it was made in.
#pragma once

#include "state/thread.h"

// Calls below this depth count as the one that they were made in, so recursion adds few.
enum { MAX_CALL_DEPTH = 64 };

struct call {
    uintptr_t caller, callee;
    uint64_t name, function; // hashes that mean the same in every run, of the call and its callee
    uint32_t parent, first_child, sibling, depth;
    uint32_t epoch, previous, next_entered; // see call_pairs.c
    bool is_entered;
};

// Number 0 means no call.
extern struct call *call_tree;

void call_tree_prepare(void);

// Of a thread that has the turn, or is parked.
GENERAL_REGISTERS_ONLY uint32_t call_tree_innermost(struct thread *thread);

// Gives its hashes to each call that has none yet, and passes it to `named`.
void call_tree_name_all(void (*named)(const struct call *));

static inline bool call_tree_is_open(const struct thread *thread, const struct call *call) {
    return call->depth <= thread->depth && &call_tree[thread->frames[call->depth - 1].call] == call;
}
