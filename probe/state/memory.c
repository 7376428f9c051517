#include "state/memory.h"

#include "state/contexts.h"
#include "state/heap.h"
#include "state/modules.h"
#include "state/patches.h"
#include "state/shared_memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

const char *(*memory_library_state_at)(uintptr_t address);

uint64_t memory_peek(const struct thread *thread, const struct step *step) {
    uintptr_t address = step->address;
    if (!heap_contains(address) && !on_stack_of(thread, address) && !is_permanent(address))
        return UNKNOWN_VALUE;
    if (step->size >= 8) return *(const unaligned64 *)address;
    if (step->size >= 4) return *(const unaligned32 *)address;
    if (step->size >= 2) return *(const unaligned16 *)address;
    return *(const uint8_t *)address;
}

static bool transfer(long call, const struct step *step, uint64_t *value) {
    struct iovec here = {value, step->size}, there = {(void *)step->address, step->size};
    return SYS(call, SYS(SYS_gettid), &here, 1, &there, 1, 0) > 0;
}

bool memory_load(const struct thread *thread, const struct step *step, uint64_t *value) {
    *value = memory_peek(thread, step);
    return step->size <= 8 &&
           (*value != UNKNOWN_VALUE || transfer(SYS_process_vm_readv, step, value));
}

void memory_put_back(const struct thread *thread, const struct step *step, uint64_t value) {
    uint64_t now = memory_peek(thread, step);
    if (now == UNKNOWN_VALUE) {
        transfer(SYS_process_vm_writev, step, &value);
    } else if (now != value) {
        for (size_t i = 0; i < step->size; i++)
            ((volatile uint8_t *)step->address)[i] = (uint8_t)(value >> 8 * i);
    }
}

bool memory_is_mapped(uintptr_t address) {
    return heap_contains(address) || is_permanent(address) || is_run_wide(address) ||
           SYS(SYS_msync, address - address % PAGE, PAGE, MS_ASYNC) != -ENOMEM;
}

bool memory_may_be_shared(uintptr_t address) {
    EACH_LIVE(thread) if (on_stack_of(thread, address)) return false;
    return !heap_contains(address) && !site_of(address + 1);
}

static void describe_block(const struct block *block, uintptr_t address) {
    uint32_t allocation = context_publish(block->allocation);
    uint32_t release = block->is_freed ? context_publish(block->release) : 0;
    channel_emit((struct event){.kind = EVENT_MEMORY,
                                .size = MEMORY_HEAP,
                                .address = address - block->start,
                                .value = block->size,
                                .context = allocation,
                                .thread = block->allocator});
    if (block->is_freed)
        channel_emit(
            (struct event){.kind = EVENT_FREED, .context = release, .thread = block->releaser});
}

// A compiled function notes the bottom of its frame, and a rewritten one the top.
static const struct frame *frame_with(const struct thread *owner, uintptr_t address) {
    const struct frame *above = NULL;
    for (const struct frame *frame = owner->frames; frame < owner->frames + owner->depth; frame++) {
        if (frame->stack <= address) return frame->has_no_exit_hook ? above : frame;
        above = frame->has_no_exit_hook ? frame : NULL;
    }
    return above;
}

static struct event stack_event(const struct thread *owner, uintptr_t address) {
    struct event event = {.kind = EVENT_MEMORY, .size = MEMORY_STACK, .thread = owner->index};
    const struct frame *frame = frame_with(owner, address);
    if (frame) {
        event.address = site_of(patches_original_of(frame->callee) + frame->has_no_exit_hook);
        event.value = address - frame->stack;
    }
    return event;
}

void memory_describe(uintptr_t address, const char *state) {
    if (!state && memory_library_state_at) state = memory_library_state_at(address);
    if (state)
        return channel_emit_text((struct event){.kind = EVENT_MEMORY, .size = MEMORY_LIBRARY},
                                 state);
    if (step_is_on_descriptor(&(struct step){.address = address}))
        return channel_emit(
            (struct event){.kind = EVENT_MEMORY,
                           .size = MEMORY_DESCRIPTOR,
                           .address = (address - DESCRIPTOR_SPACE) / DESCRIPTOR_STRIDE});
    if (is_run_wide(run_wide_address(address)))
        return channel_emit((struct event){.kind = EVENT_MEMORY, .size = MEMORY_SHARED});
    const struct block *block = heap_block_near(address);
    if (block) return describe_block(block, address);
    struct event event = {.kind = EVENT_MEMORY, .address = site_of(address + 1)};
    event.size = event.address ? MEMORY_GLOBAL : MEMORY_OTHER;
    EACH_LIVE(thread) {
        if (event.size == MEMORY_OTHER && on_stack_of(thread, address))
            event = stack_event(thread, address);
    }
    channel_emit(event);
}

void memory_describe_pointee(uint64_t value) {
    enum { LOWEST_MAPPING = 1 << 16, ADDRESS_BITS = 47 };
    if (value < LOWEST_MAPPING || value >> ADDRESS_BITS) return;
    memory_describe(value, NULL);
    channel_emit((struct event){.kind = EVENT_POINTEE});
}
