// A frame has ended if it lies below its thread's stack pointer. Later calls soon cover it again,
// so it also counts if it was there when the step became pending, and is gone now.
#include "detect/stack_guard.h"

#include "detect/failure.h"
#include "state/contexts.h"
#include "state/memory.h"
#include "state/patches.h"

enum {
    REMEMBERED_STACKS = 64,
    // glibc's record of a thread begins at its handle, is shorter than this, and ends its stack.
    THREAD_RECORD_BYTES = 4096,
    LONGEST_FRAME_WORDS = 2048,
};

#define ENDED_MARK 0x57AC4E4DED57AC4EULL

struct ended_stack {
    uintptr_t low, high;
    const uint64_t *mark;
    uint32_t owner;
};

// NOLINTNEXTLINE(bugprone-reserved-identifier): the loader's name for the start of main's frames.
extern void *__libc_stack_end;

__thread uintptr_t caller_stack;

// glibc clears this when it gives the stack to another thread, and a new mapping has not got it.
static __thread uint64_t ended_mark;

static struct ended_stack ended[REMEMBERED_STACKS], main_stack;
static uint32_t ended_count;
static uintptr_t lowest = UINTPTR_MAX, highest;

static bool is_within(uintptr_t address, uintptr_t low, uintptr_t high) {
    return address >= low && address < high;
}

void stacks_begin(struct thread *thread, size_t size) {
    thread->frames_high =
        !thread->is_first ? (uintptr_t)thread->handle : (uintptr_t)__libc_stack_end;
    thread->frames_low = thread->frames_high + THREAD_RECORD_BYTES - size;
    if (!thread->is_first) {
        lowest = MIN(lowest, thread->frames_low);
        highest = MAX(highest, thread->frames_high);
    } else {
        main_stack = (struct ended_stack){thread->frames_low, thread->frames_high, NULL, 0};
    }
    if (channel->plan.recording == RECORD_DISTINCT)
        channel_emit((struct event){.kind = EVENT_STACK,
                                    .thread = thread->index,
                                    .address = thread->frames_low,
                                    .value = thread->frames_high - thread->frames_low});
}

void stacks_end(const struct thread *thread) {
    if (!thread->frames_high || thread->has_given_stack) return;
    ended_mark = ENDED_MARK;
    ended[ended_count++ % REMEMBERED_STACKS] =
        (struct ended_stack){thread->frames_low, thread->frames_high, &ended_mark, thread->index};
}

static struct thread *owner_of(uintptr_t address) {
    EACH_LIVE(thread) {
        if (is_within(address, thread->frames_low, thread->frames_high)) return thread;
    }
    return NULL;
}

void stacks_note_fiber(uintptr_t stack) {
    struct thread *owner = owner_of(stack);
    if (owner) owner->frames_low = owner->frames_high = 0;
}

void stacks_note_signal_stack(struct thread *thread, const stack_t *stack) {
    if (is_within((uintptr_t)stack->ss_sp, thread->frames_low, thread->frames_high))
        thread->nested_signal_stack = *stack;
}

static bool is_on_signal_stack(const struct thread *thread) {
    const stack_t *stack = &thread->nested_signal_stack;
    return thread->probe_stack - (uintptr_t)stack->ss_sp < stack->ss_size;
}

bool stacks_may_be_borrowed(const struct thread *thread, uintptr_t address) {
    return !is_within(address, thread->frames_low, thread->frames_high) &&
           (is_within(address, lowest, highest) ||
            is_within(address, main_stack.low, main_stack.high));
}

// No frame of the program's lies below this; 0 if that is not known.
static uintptr_t lowest_live_address(const struct thread *owner) {
    if (owner->state == THREAD_IN_KERNEL || is_on_signal_stack(owner) ||
        !is_within(owner->probe_stack, owner->frames_low, owner->frames_high))
        return 0;
    // The note is that of an earlier call, unless the step's own return address lies there.
    uintptr_t noted = owner->program_stack;
    bool is_fresh = noted > owner->probe_stack && noted <= owner->frames_high &&
                    (owner->step.is_raw || ((const uintptr_t *)noted)[-1] == owner->step.pc);
    return is_fresh ? noted : owner->probe_stack;
}

static const struct ended_stack *ended_stack_at(const struct thread *thread, uintptr_t address) {
    for (uint32_t age = 1; age <= MIN(ended_count, REMEMBERED_STACKS); age++) {
        const struct ended_stack *stack = &ended[(ended_count - age) % REMEMBERED_STACKS];
        if (!is_within(address, stack->low, stack->high)) continue;
        struct step look = {.address = (uintptr_t)stack->mark, .size = sizeof *stack->mark};
        uint64_t mark;
        return memory_load(thread, &look, &mark) && mark == ENDED_MARK ? stack : NULL;
    }
    return NULL;
}

bool stacks_have_no_frame_at(const struct thread *thread, uintptr_t address, size_t size) {
    if (LIKELY(!stacks_may_be_borrowed(thread, address))) return false;
    const struct thread *owner = owner_of(address);
    return owner ? address + size <= lowest_live_address(owner)
                 : ended_stack_at(thread, address) != NULL;
}

// Null if the address is above the frame's return address, or that is too far off to look for.
static const uintptr_t *return_slot_above(const struct thread *owner, const struct frame *frame,
                                          uintptr_t address) {
    const uintptr_t *slot = (const uintptr_t *)frame->stack;
    const uintptr_t *end = MIN(slot + LONGEST_FRAME_WORDS, (const uintptr_t *)owner->frames_high);
    if (!is_within(frame->stack, owner->frames_low, owner->frames_high)) return NULL;
    while (slot < end && *slot != frame->caller) slot++;
    return slot < end && address < (uintptr_t)slot ? slot : NULL;
}

void stacks_note_borrowing(struct thread *thread) {
    uintptr_t address = thread->step.address;
    if (LIKELY(!stacks_may_be_borrowed(thread, address)) || thread->borrowed.step == thread->steps)
        return;
    struct thread *owner = owner_of(address);
    thread->borrowed = (struct borrowed_frame){.step = thread->steps};
    if (!owner || !lowest_live_address(owner)) return;
    for (uint32_t depth = owner->depth; depth > 0; depth--) {
        const struct frame *frame = &owner->frames[depth - 1];
        // A compiled function notes the bottom of its frame, and a rewritten one the top.
        if (!frame->has_no_exit_hook && frame->stack > address) return;
        if (depth > 1 && !frame[-1].has_no_exit_hook && frame[-1].stack <= address) continue;
        const uintptr_t *slot = return_slot_above(owner, frame, address);
        if (!slot) continue;
        context_at(owner, 0);
        thread->borrowed =
            (struct borrowed_frame){thread->steps, owner, owner->index, depth, *frame, slot};
        return;
    }
}

static bool has_owner_ended(const struct borrowed_frame *borrowed) {
    return borrowed->owner->retired || borrowed->owner->index != borrowed->owner_index;
}

// Fibers and signal stacks can upset the noted frames, so the stack itself must agree.
static bool has_returned(const struct borrowed_frame *borrowed) {
    const struct thread *owner = borrowed->owner;
    const struct frame *now = &owner->frames[borrowed->depth - 1];
    bool is_noted = owner->depth >= borrowed->depth && now->caller == borrowed->frame.caller &&
                    now->stack == borrowed->frame.stack;
    return !is_noted && lowest_live_address(owner) &&
           ((uintptr_t)borrowed->return_slot < lowest_live_address(owner) ||
            *borrowed->return_slot != borrowed->frame.caller);
}

void stacks_guard(struct thread *thread) {
    const struct step *step = &thread->step;
    if (LIKELY(!stacks_may_be_borrowed(thread, step->address))) return;
    if (!step_is_access(step) && !step_uses_object(step)) return;
    const struct borrowed_frame *borrowed = &thread->borrowed;
    struct event memory = {.kind = EVENT_MEMORY, .size = MEMORY_ENDED_FRAME};
    if (borrowed->step == thread->steps && borrowed->owner &&
        (has_owner_ended(borrowed) || has_returned(borrowed))) {
        uintptr_t function = patches_original_of(borrowed->frame.callee) + 1;
        memory.thread = borrowed->owner_index;
        memory.address = step->address - borrowed->frame.stack;
        memory.value = has_owner_ended(borrowed);
        memory.context = context_publish(context_in(borrowed->frame.context, function));
    } else if (stacks_have_no_frame_at(thread, step->address, step->size)) {
        const struct thread *owner = owner_of(step->address);
        const struct ended_stack *stack = owner ? NULL : ended_stack_at(thread, step->address);
        memory.thread = owner ? owner->index : stack ? stack->owner : 0;
        memory.value = !owner;
    } else {
        return;
    }
    failure_report_access(thread, FAILURE_USE_AFTER_RETURN, &memory);
}
