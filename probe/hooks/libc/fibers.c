// Jumps between contexts. The stack guard must know where they run, and a handler may be left so.
#include "base/real.h"
#include "detect/stack_guard.h"
#include "sched/signal_landing.h"
#include "sched/turn.h"

#include <setjmp.h>
#include <ucontext.h>

struct stack {
    const void *bottom;
    size_t size;
};

static __thread struct stack running_stack, next_stack;

static void note_stack(uintptr_t bottom) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    stacks_note_fiber(bottom);
    probe_leave(thread);
}

static void note_jump(void) {
    if (self && self->handling.signal) landing_note_jump(self);
}

#define JUMPING(name)                                                                              \
    EXPORT void name(jmp_buf target, int value) {                                                  \
        note_jump();                                                                               \
        REAL(name)(target, value);                                                                 \
        __builtin_unreachable();                                                                   \
    }

JUMPING(longjmp)
JUMPING(_longjmp)
JUMPING(siglongjmp)
JUMPING(__longjmp_chk)

static void note_stack_of(const ucontext_t *context) {
    note_jump();
    // Only makecontext's callers fill in uc_stack.
    uintptr_t bottom = (uintptr_t)context->uc_stack.ss_sp;
    if (context->uc_mcontext.gregs[REG_RSP] - bottom < context->uc_stack.ss_size)
        note_stack(bottom);
}

EXPORT int swapcontext(ucontext_t *restrict saved, const ucontext_t *restrict next) {
    note_stack_of(next);
    return REAL(swapcontext)(saved, next);
}

EXPORT int setcontext(const ucontext_t *next) {
    note_stack_of(next);
    return REAL(setcontext)(next);
}

EXPORT void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size) {
    if (fake_stack) *fake_stack = NULL;
    next_stack = (struct stack){bottom, size};
    note_stack((uintptr_t)bottom);
}

// The thread's own stack is given as empty.
EXPORT void __sanitizer_finish_switch_fiber(UNUSED void *fake_stack, const void **old_bottom,
                                            size_t *old_size) {
    if (old_bottom) *old_bottom = running_stack.bottom;
    if (old_size) *old_size = running_stack.size;
    running_stack = next_stack;
}
