#include "state/contexts.h"

#include "ipc/park_slots.h"
#include "state/modules.h"
#include "state/python_frames.h"
#include "state/sites.h"

#include <unwind.h>

enum { MAX_CONTEXTS = 1 << 22, FIRST_BUCKETS = 256, MAX_UNWOUND = 64, UNWINDS_A_RUN = 48 };

// An old return address can survive in a gap of the probe's own frames.
enum { PROBE_FRAMES_BYTES = 256 };

enum { MOST_PYTHON_FRAMES = 16 };

struct node {
    uintptr_t pc;
    uint32_t parent, next_in_bucket : 31, published : 1;
};

static struct node *nodes;
static uint32_t *buckets;
static uint32_t node_count = 1, bucket_count = FIRST_BUCKETS, unwinds;

void contexts_prepare(void) {
    nodes = reserve(0, MAX_CONTEXTS * sizeof *nodes);
    buckets = reserve(0, MAX_CONTEXTS * sizeof *buckets);
}

static uint32_t *bucket_of(uint32_t parent, uintptr_t pc) {
    uint64_t hash = (pc + ((uint64_t)parent << 24)) * 0x9E3779B97F4A7C15ULL;
    return &buckets[(hash >> 40) & (bucket_count - 1)];
}

static void link_node(uint32_t number) {
    uint32_t *bucket = bucket_of(nodes[number].parent, nodes[number].pc);
    nodes[number].next_in_bucket = *bucket;
    *bucket = number;
}

uint32_t context_in(uint32_t parent, uintptr_t pc) {
    for (uint32_t at = *bucket_of(parent, pc); at; at = nodes[at].next_in_bucket)
        if (nodes[at].pc == pc && nodes[at].parent == parent) return at;
    // A full tree still has room for sites alone, which is all that an analysis needs.
    if (parent && node_count >= MAX_CONTEXTS / 2) return context_in(0, pc);
    if (node_count == MAX_CONTEXTS) return 0;
    if (node_count == bucket_count) {
        fill_bytes(buckets, 0, bucket_count * sizeof *buckets);
        bucket_count *= 4;
        for (uint32_t number = 1; number < node_count; number++) link_node(number);
    }
    nodes[node_count] = (struct node){.pc = pc, .parent = parent};
    link_node(node_count);
    return node_count++;
}

void frames_drop_returned(struct thread *thread, uintptr_t stack) {
    for (uint32_t depth = thread->depth; depth > 0; depth--) {
        const struct frame *frame = &thread->frames[depth - 1];
        if (!frame->has_no_exit_hook) return;
        bool can_look = on_stack_of(thread, frame->stack);
        if (frame->stack < stack || (can_look && *(uintptr_t *)frame->stack != frame->caller)) {
            thread->depth = depth - 1;
        } else if (frame->stack - stack > PROBE_FRAMES_BYTES) {
            return;
        }
    }
}

// What lies outside a thread's native frames. A Python line's address stands in for a site.
static uint32_t outermost_context(const struct thread *thread) {
    if (LIKELY(!thread || !thread->python_state) || thread->state == THREAD_IN_KERNEL) return 0;
    const struct python_line *lines[MOST_PYTHON_FRAMES];
    uint32_t context = 0;
    for (size_t i = python_frames_read(thread->python_state, lines, MOST_PYTHON_FRAMES); i > 0; i--)
        context = context_in(context, (uintptr_t)lines[i - 1]);
    return context;
}

uint32_t context_of_callers(struct thread *thread) {
    uint32_t known = thread->depth;
    while (known > 0 && !thread->frames[known - 1].context) known--;
    uint32_t context = known ? thread->frames[known - 1].context : outermost_context(thread);
    for (; known < thread->depth; known++)
        context = thread->frames[known].context = context_in(context, thread->frames[known].caller);
    return context;
}

uint32_t context_at(struct thread *thread, uintptr_t pc) {
    return context_in(context_of_callers(thread), pc);
}

static uint32_t ask_to_unwind(struct thread *parked) {
    parked->unwound_context = UINT32_MAX;
    park_slot_order(&channel->park_slots[parked->park_slot], PARK_UNWIND, true);
    while (LOAD(parked->unwound_context) == UINT32_MAX) SYS(SYS_sched_yield);
    return parked->unwound_context;
}

uint32_t context_of_step(struct thread *thread) {
    uintptr_t pc = thread->step.pc;
    bool can_unwind = thread == self || thread->state != THREAD_IN_KERNEL;
    if (!pc || pc == SITE_EXIT || is_instrumented(pc) || !can_unwind || unwinds == UNWINDS_A_RUN)
        return pc ? context_at(thread, pc) : 0;
    unwinds++;
    return thread == self ? context_unwound() : ask_to_unwind(thread);
}

struct unwinding {
    uintptr_t pcs[MAX_UNWOUND];
    int count;
    bool interrupted;
};

static _Unwind_Reason_Code collect(struct _Unwind_Context *frame, void *argument) {
    struct unwinding *stack = argument;
    int is_exact = 0;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &is_exact);
    // The frames before the first interrupted one belong to the probe's signal handler.
    if (is_exact && !stack->interrupted && stack->count <= 1) stack->count = 0;
    stack->interrupted |= is_exact;
    if (pc && !is_probe(pc)) stack->pcs[stack->count++] = pc + (is_exact ? 1 : 0);
    return stack->count == MAX_UNWOUND ? _URC_END_OF_STACK : _URC_NO_REASON;
}

uint32_t context_unwound(void) {
    struct unwinding stack = {.count = 0};
    _Unwind_Backtrace(collect, &stack);
    uint32_t context = outermost_context(self);
    while (stack.count > 0) context = context_in(context, stack.pcs[--stack.count]);
    return context;
}

static uint64_t site_after_refresh(uintptr_t pc) {
    // A library without hooks gives no sign when it is loaded.
    if (!site_of(pc) && modules_refresh()) sites_resolve();
    return is_probe(pc) ? 0 : site_of(pc);
}

static void publish_node(uint32_t number) {
    uintptr_t pc = nodes[number].pc;
    struct event event = {.kind = EVENT_CONTEXT, .context = number, .value = nodes[number].parent};
    if (python_is_line(pc)) {
        const struct python_line *line = (const struct python_line *)pc;
        for (uint32_t at = 0; at < line->length; at += 2 * sizeof(uint64_t)) {
            const uint64_t *words = (const uint64_t *)(line->text + at);
            channel_emit(
                (struct event){.kind = EVENT_TEXT, .address = words[0], .value = words[1]});
        }
        event.size = line->length;
        event.nth = line->number;
    } else {
        event.address = site_after_refresh(pc);
    }
    channel_emit(event);
}

uint32_t context_publish(uint32_t context) {
    while (context && !nodes[context].published) {
        uint32_t outermost = context;
        while (nodes[outermost].parent && !nodes[nodes[outermost].parent].published)
            outermost = nodes[outermost].parent;
        nodes[outermost].published = true;
        publish_node(outermost);
    }
    return context;
}

void contexts_unpublish(void) {
    for (uint32_t number = 1; number < node_count; number++)
        if (nodes[number].published) nodes[number].published = false;
}
