// Tells the stack guard where the program's own contexts run.
#include "core/stacks.h"
#include "core/turn.h"
#include "libc/real.h"

#include <ucontext.h>

static void note_stack_of(const ucontext_t *context) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    // Only makecontext's callers fill in uc_stack.
    uintptr_t bottom = (uintptr_t)context->uc_stack.ss_sp;
    if (context->uc_mcontext.gregs[REG_RSP] - bottom < context->uc_stack.ss_size)
        stacks_note_fiber(bottom);
    probe_leave(thread);
}

EXPORT int swapcontext(ucontext_t *restrict saved, const ucontext_t *restrict next) {
    note_stack_of(next);
    return REAL(swapcontext)(saved, next);
}

EXPORT int setcontext(const ucontext_t *next) {
    note_stack_of(next);
    return REAL(setcontext)(next);
}
