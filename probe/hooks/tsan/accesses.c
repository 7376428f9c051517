// The hooks that -fsanitize=thread puts before plain accesses and around functions.
#include "detect/old_bytes.h"
#include "sched/access.h"
#include "sched/call_pairs.h"
#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/hookless.h"

static __thread uint64_t steps_at_range_write;

// These two are kept out of line, so that the hooks need no stack frame.
__attribute__((noinline)) static void follow_entry(struct thread *thread, uintptr_t pc,
                                                   uintptr_t caller, bool has_frame) {
    if (follows_orders) hookless_enter_function(thread, pc, caller);
    if (has_frame && calls_are_followed) call_pairs_enter(thread);
}

__attribute__((noinline)) static void follow_exit(struct thread *thread, uintptr_t pc,
                                                  uint32_t popped) {
    // They may lie in the frame that ends here.
    if (old_bytes_reader == thread) old_bytes_take_back();
    hookless_leave_function(thread, pc, popped ? thread->frames[thread->depth].caller : 0);
}

EXPORT void __tsan_func_entry(void *caller) {
    struct thread *thread = self;
    if (!thread) return;
    bool has_frame =
        frame_push(thread, (uintptr_t)caller, RETURN_ADDRESS, (uintptr_t)__builtin_dwarf_cfa());
    if (UNLIKELY(calls_are_followed | follows_orders))
        follow_entry(thread, RETURN_ADDRESS, (uintptr_t)caller, has_frame);
}

EXPORT void __tsan_func_exit(void) {
    struct thread *thread = self;
    if (!thread) return;
    uint32_t depth = thread->depth;
    frame_pop(thread, (uintptr_t)__builtin_dwarf_cfa());
    if (UNLIKELY(follows_orders)) follow_exit(thread, RETURN_ADDRESS, depth - thread->depth);
}

static void announce(const void *address, size_t size, enum event_kind kind, uintptr_t pc) {
    access_step((struct step){
        .pc = pc, .address = (uintptr_t)address, .size = size, .kind = kind, .is_bare_hook = true});
}

#define WORD_HOOK(name, size, kind, is_volatile)                                                   \
    EXPORT void __tsan_##name##size(void *address) {                                               \
        access_word((uintptr_t)address, size, kind, RETURN_ADDRESS, is_volatile);                  \
    }
#define RANGE_HOOK(name, size, kind, ...)                                                          \
    EXPORT void __tsan_##name##size##__VA_ARGS__(void *address) {                                  \
        announce(address, size, kind, CALLER);                                                     \
    }

#define ACCESS_HOOKS(name, kind, is_volatile)                                                      \
    WORD_HOOK(name, 1, kind, is_volatile)                                                          \
    WORD_HOOK(name, 2, kind, is_volatile)                                                          \
    WORD_HOOK(name, 4, kind, is_volatile)                                                          \
    WORD_HOOK(name, 8, kind, is_volatile)                                                          \
    RANGE_HOOK(name, 16, kind)                                                                     \
    RANGE_HOOK(unaligned_##name, 2, kind)                                                          \
    RANGE_HOOK(unaligned_##name, 4, kind)                                                          \
    RANGE_HOOK(unaligned_##name, 8, kind)                                                          \
    RANGE_HOOK(unaligned_##name, 16, kind)

ACCESS_HOOKS(read, STEP_READ, false)
ACCESS_HOOKS(write, STEP_WRITE, false)
ACCESS_HOOKS(volatile_read, STEP_READ, true)
ACCESS_HOOKS(volatile_write, STEP_WRITE, true)

// Language runtimes name a place in their own terms. The site is the call all the same.
#define PLACED_HOOKS(name, kind)                                                                   \
    RANGE_HOOK(name, 1, kind, _pc)                                                                 \
    RANGE_HOOK(name, 2, kind, _pc)                                                                 \
    RANGE_HOOK(name, 4, kind, _pc)                                                                 \
    RANGE_HOOK(name, 8, kind, _pc)                                                                 \
    RANGE_HOOK(name, 16, kind, _pc)                                                                \
    EXPORT void __tsan_##name##_range_pc(void *address, size_t size) {                             \
        access_range(address, size, kind, CALLER);                                                 \
    }

PLACED_HOOKS(read, STEP_READ)
PLACED_HOOKS(write, STEP_WRITE)

#define UNALIGNED_CALLS(bits)                                                                      \
    EXPORT uint##bits##_t __sanitizer_unaligned_load##bits(const unaligned##bits *place) {         \
        access_range(place, sizeof *place, STEP_READ, CALLER);                                     \
        return *place;                                                                             \
    }                                                                                              \
    EXPORT void __sanitizer_unaligned_store##bits(unaligned##bits *place, uint##bits##_t value) {  \
        access_range(place, sizeof *place, STEP_WRITE, CALLER);                                    \
        *place = value;                                                                            \
    }

UNALIGNED_CALLS(16)
UNALIGNED_CALLS(32)
UNALIGNED_CALLS(64)

// To copy a struct, gcc announces the write, then the read, and then does both.
EXPORT void __tsan_write_range(void *address, size_t size) {
    access_range(address, size, STEP_WRITE, CALLER);
    if (self) steps_at_range_write = self->steps;
}

EXPORT void __tsan_read_range(void *address, size_t size) {
    if (self && self->steps == steps_at_range_write) {
        access_copy_source(address, size, CALLER);
    } else {
        access_range(address, size, STEP_READ, CALLER);
    }
}

EXPORT void __tsan_vptr_read(void **pointer) {
    access_word((uintptr_t)pointer, sizeof *pointer, STEP_READ, CALLER, false);
}

// A destructor stores the table that is there already, which no reader can notice.
EXPORT void __tsan_vptr_update(void **pointer, void *table) {
    if (*pointer != table)
        access_word((uintptr_t)pointer, sizeof *pointer, STEP_WRITE, CALLER, false);
}
