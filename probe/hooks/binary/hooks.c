#include "hooks/binary/hooks.h"

#include "detect/recorder.h"
#include "hooks/binary/layout.h"
#include "hooks/binary/table_stores.h"
#include "ipc/feedback.h"
#include "sched/access.h"
#include "sched/call_pairs.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "state/contexts.h"
#include "state/patches.h"

#include <cpuid.h>

_Static_assert(offsetof(struct thread, steps) == THREAD_STEPS &&
                   offsetof(struct thread, limit) == THREAD_LIMIT &&
                   offsetof(struct thread, address_sum) == THREAD_ADDRESS_SUM &&
                   offsetof(struct thread, last_write) == THREAD_LAST_WRITE,
               "see layout.h");
_Static_assert(HEAP_START >> HEAP_BITS == HEAP_PREFIX && HEAP_SIZE == 1ULL << HEAP_BITS &&
                   SHADOW_START - (HEAP_START >> 3) == SHADOW_OF_ZERO,
               "see layout.h");
_Static_assert(SLOT_COUNTERS == COPY_COUNTERS / sizeof(void *), "see layout.h");

// The program's, as the stubs have pushed them.
struct registers {
    uint64_t r15, r14, r13, r12, rbx, site, rbp, r11, r10, r9, r8, flags, rdx, rcx, rax;
    const uint8_t *resume;
    uint64_t rsi, rdi;
    char red_zone[128];
    char stack[];
};

// Bytes that xsave needs; 0 while no rewritten code uses more than the 16 SSE registers.
__attribute__((used)) size_t wide_state_size;

void hooks_keep_wide_state(void) {
    enum { OS_ALLOWS_XSAVE = 1 << 27, UP_TO_AVX512 = 2688 };
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    if (ecx & OS_ALLOWS_XSAVE) wide_state_size = UP_TO_AVX512;
}

static struct step raw_step(enum event_kind kind, uintptr_t address, size_t size, uintptr_t pc) {
    return (struct step){.pc = pc, .address = address, .size = size, .kind = kind, .is_raw = true};
}

static void counted(struct step step) {
    self->steps++;
    self->address_sum += step.address;
    access_counted(step);
}

// A plain move cannot be told from an atomic one, except by the company that its address keeps.
static void locked(enum special kind, struct step step, const struct registers *registers) {
    uint64_t wide[] = {registers->rax, registers->rdx};
    bool compares = kind == SPECIAL_COMPARE_EXCHANGE;
    self->is_at_locked_instruction = true;
    struct thread *thread = access_enter_atomic((void *)step.address, step.size, STEP_ATOMIC_WRITE,
                                                compares ? wide : NULL, step.pc);
    thread->is_at_locked_instruction = false;
    race_rules_add_atomic_address(step.address);
    thread->step.kind = step_true_kind(&thread->step);
    thread->step.expected = NULL;
    // An exchange that changes nothing is how a test-and-set lock waits.
    if (kind != SPECIAL_EXCHANGE && thread->step.kind == STEP_ATOMIC_WRITE)
        thread->last_write = step.address;
    if (channel->plan.recording) record_access(thread);
    probe_leave(thread);
}

static void special(uintptr_t address, uintptr_t pc, const struct registers *registers) {
    enum special kind = registers->resume[-2];
    size_t size = registers->resume[-1];
    if (kind == SPECIAL_PAUSE) {
        struct thread *thread = probe_enter();
        scheduler_yield(thread, 0);
        probe_leave(thread);
    } else if (kind != SPECIAL_COPY && kind != SPECIAL_FILL) {
        locked(kind, raw_step(STEP_ATOMIC_WRITE, address, size, pc), registers);
    } else if (registers->rcx) {
        self->last_write = registers->rdi;
        counted(raw_step(STEP_WRITE, registers->rdi, size * registers->rcx, pc + 1));
        if (kind == SPECIAL_FILL) return;
        struct step source = raw_step(STEP_READ, registers->rsi, size * registers->rcx, pc);
        source.completes_copy = true;
        counted(source);
    }
}

static bool stores_same_table(const struct step *step, const struct registers *saved,
                              const uint64_t (*vectors)[2]) {
    if (!table_stores_may_include(self, step)) return false;
    struct register_file file = {{saved->rax, saved->rcx, saved->rdx, saved->rbx,
                                  (uintptr_t)saved->stack, saved->rbp, saved->rsi, saved->rdi,
                                  saved->r8, saved->r9, saved->r10, saved->r11, saved->r12,
                                  saved->r13, saved->r14, saved->r15},
                                 vectors};
    return table_store_changes_nothing(step, saved->resume, &file);
}

// An update is a read at its instruction's first byte, and a write at the second.
__attribute__((noinline)) static void take_step(uintptr_t address, uintptr_t pc, unsigned request,
                                                const struct registers *registers,
                                                const uint64_t (*vectors)[2]) {
    struct thread *thread = self;
    unsigned kind = request & ~0xFFU;
    size_t size = request & 0xFF;
    if (!thread) return;
    if (thread->inside) {
        thread->steps -= kind == REQUEST_SPECIAL ? 0 : 1 + (kind == REQUEST_UPDATE);
        return;
    }
    struct step step = raw_step(kind == REQUEST_WRITE ? STEP_WRITE : STEP_READ, address, size, pc);
    step.is_bare_hook = true;
    if (kind <= REQUEST_WRITE && access_passes_over(thread, &step)) return;
    if (kind == REQUEST_WRITE && stores_same_table(&step, registers, vectors))
        step.kind = STEP_READ;
    frames_drop_returned(thread, (uintptr_t)registers->stack);
    caller_stack = (uintptr_t)registers->red_zone;
    thread->registers = registers;
    thread->vectors = vectors;
    if (kind == REQUEST_SPECIAL) return special(address, pc, registers);

    thread->steps -= kind == REQUEST_UPDATE;
    access_counted(step);
    if (kind != REQUEST_UPDATE) return;
    struct step write = raw_step(STEP_WRITE, address, size, pc + 1);
    write.completes_update = true;
    thread->steps++;
    access_counted(write);
}

__attribute__((used, flatten)) void hook_slowly(uintptr_t address, uintptr_t pc, unsigned request,
                                                const struct registers *registers,
                                                const uint64_t (*vectors)[2]) {
    unsigned kind = request & ~0xFFU;
    size_t size = request & 0xFF;
    if (kind != REQUEST_SPECIAL && access_is_only_recorded() &&
        (kind == REQUEST_UPDATE
             ? record_passes_over_update(self, pc, address, size)
             : record_passes_over(self, pc, address, size, kind == REQUEST_WRITE)))
        return;
    take_step(address, pc, request, registers, vectors);
}

KEEPS_REGISTERS void hook_entry(const uintptr_t *return_slot, uintptr_t callee) {
    struct thread *thread = self;
    if (!thread) return;
    uintptr_t stack = (uintptr_t)return_slot;
    uint32_t depth = thread->depth;
    for (; depth > 0; depth--) {
        const struct frame *top = &thread->frames[depth - 1];
        bool can_look =
            top->has_no_exit_hook && top->stack < thread->stack_high && stack >= thread->stack_low;
        if (top->stack > stack && !(can_look && *(uintptr_t *)top->stack != top->caller)) break;
    }
    if (depth == MAX_FRAMES) return;
    thread->frames[depth] = (struct frame){*return_slot, stack, callee, 0, 0, true};
    thread->depth = depth + 1;
    if (UNLIKELY(calls_are_followed)) call_pairs_enter(thread);
}

KEEPS_REGISTERS void hook_translate(uintptr_t *target, const struct patch *const *copy) {
    const struct patch *patch = copy[SLOT_PATCH];
    uintptr_t copied = PATCH_COPY_OF(patch, *target);
    if (!copied) return;
    *target = copied;
    if (LIKELY(!wants_branches) || !patch->counters) return;
    uint64_t branch = (copied - patch->copy) * 0x9E3779B97F4A7C15ULL >> (64 - JUMP_COUNTER_BITS);
    feedback_count(&patch->counters[branch], patch->image->text_sum + branch);
}
