#include "sched/access.h"

#include "detect/failure.h"
#include "detect/recorder.h"
#include "detect/stack_guard.h"
#include "sched/scheduler.h"
#include "sched/turn.h"
#include "sched/weak_memory.h"
#include "state/happens_before.h"

void access_guard(struct thread *thread) {
    const struct step *step = &thread->step;
    // Optimised code reads whole words and vectors past the end of what it needs.
    bool may_overread = step->is_raw && step->kind == STEP_READ && !step->completes_copy;
    enum failure_kind fault = heap_check(step->address, may_overread ? 1 : step->size);
    if (may_overread && step->size > 8 && fault == FAILURE_HEAP_OVERFLOW) return;
    if (UNLIKELY(fault) && !(step->watch_flags & WATCH_TOLERATE))
        failure_report_access(thread, fault, NULL);
    stacks_guard(thread);
}

void access_schedule(struct thread *thread, struct step step) {
    step.ignored = thread->ignore_depth;
    thread->step = step;
    scheduler_step(thread);
    if (UNLIKELY(follows_orders)) weak_memory_ask_plan(thread);
    scheduler_step_done(thread);
}

void access_counted(struct step step) {
    struct thread *thread = probe_enter();
    if (!thread) {
        // Hooks that run inside the probe are no steps of the program.
        self->steps--;
        return;
    }
    access_schedule(thread, step);
    access_guard(thread);
    if (UNLIKELY(follows_orders)) weak_memory_access(thread);
    if (channel->plan.recording) record_access(thread);
    probe_leave(thread);
}

bool access_is_only_recorded(void) { return channel->plan.recording && !follows_orders; }

bool access_passes_over(struct thread *thread, const struct step *step) {
    if (follows_orders) return weak_memory_passes_over(thread, step);
    return !channel->plan.recording && !heap_check(step->address, step->size) &&
           !stacks_may_be_borrowed(thread, step->address) && scheduler_passes_over(thread, step);
}

// Kept out of line, so that the hooks need no stack frame.
__attribute__((noinline)) void access_slowly(uintptr_t address, size_t size, enum event_kind kind,
                                             uintptr_t pc, bool is_volatile) {
    if (access_is_only_recorded() &&
        record_passes_over(self, pc, address, size, kind == STEP_WRITE))
        return;
    struct step step = {.pc = pc,
                        .address = address,
                        .size = size,
                        .kind = kind,
                        .is_bare_hook = true,
                        .is_volatile = is_volatile};
    caller_stack = (uintptr_t)__builtin_dwarf_cfa();
    if (!access_passes_over(self, &step)) access_counted(step);
}

void access_step(struct step step) {
    struct thread *thread = self;
    if (!thread || thread->inside || !step.size) return;
    thread->address_sum += step.address;
    if (step.kind == STEP_WRITE) thread->last_write = step.address;
    if (++thread->steps >= thread->limit || site_may_be_watched(step.pc) ||
        heap_check(step.address, step.size) ||
        stacks_have_no_frame_at(thread, step.address, step.size))
        access_counted(step);
}

void access_range(const volatile void *address, size_t size, enum event_kind kind, uintptr_t pc) {
    access_step((struct step){.pc = pc, .address = (uintptr_t)address, .size = size, .kind = kind});
}

void access_copy_source(const void *address, size_t size, uintptr_t pc) {
    access_step((struct step){.pc = pc,
                              .address = (uintptr_t)address,
                              .size = size,
                              .kind = STEP_READ,
                              .completes_copy = true});
}

void access_library_lock(enum library_lock lock, uintptr_t pc) {
    access_step((struct step){.pc = pc,
                              .address = LIBRARY_LOCK_SPACE + lock,
                              .size = 1,
                              .kind = STEP_READ,
                              .hides_value = true,
                              .library_lock = LIBRARY_LOCK_SPACE + lock});
}

void access_removal(struct step step, uint64_t module) {
    if (!is_in_program() || !step.size) return;
    self->steps++;
    struct thread *thread = probe_enter();
    thread->step = step;
    thread->step.ignored |= thread->ignore_depth > 0;
    scheduler_step(thread);
    scheduler_step_done(thread);
    if (module && channel->plan.recording && has_had_rivals) {
        channel_emit((struct event){
            .kind = EVENT_MEMORY, .size = MEMORY_GLOBAL, .address = module << SITE_MODULE_SHIFT});
        channel_emit((struct event){.kind = EVENT_POINTEE});
    }
    record_step(thread, UNKNOWN_VALUE);
    probe_leave(thread);
}

static struct step counted_atomic(const volatile void *address, size_t size, enum event_kind kind,
                                  const void *expected, uintptr_t pc) {
    self->steps++;
    self->address_sum += (uintptr_t)address;
    return (struct step){
        .pc = pc, .address = (uintptr_t)address, .size = size, .kind = kind, .expected = expected};
}

static struct thread *enter_for_atomic(const struct step *step) {
    struct thread *thread = probe_enter();
    access_schedule(thread, *step);
    access_guard(thread);
    return thread;
}

struct thread *access_enter_atomic(const volatile void *address, size_t size, enum event_kind kind,
                                   const void *expected, uintptr_t pc) {
    if (!is_in_program()) return NULL;
    struct step step = counted_atomic(address, size, kind, expected, pc);
    return enter_for_atomic(&step);
}

struct thread *access_begin_atomic(const volatile void *address, size_t size, enum event_kind kind,
                                   const void *expected, uintptr_t pc) {
    if (!is_in_program()) return NULL;
    struct thread *thread = self;
    struct step step = counted_atomic(address, size, kind, expected, pc);
    if (!thread->limit || heap_check(step.address, size) ||
        stacks_have_no_frame_at(thread, step.address, size) ||
        !scheduler_passes_over_atomic(thread, &step))
        return enter_for_atomic(&step);
    thread->step.address = step.address;
    return thread;
}

void access_end_atomic(struct thread *thread, bool wrote, bool changed, uint64_t value) {
    if (!thread) return;
    thread->step.kind = wrote ? STEP_ATOMIC_WRITE : STEP_ATOMIC_READ;
    if (changed) thread->last_write = thread->step.address;
    if (!thread->inside) return;
    record_step(thread, value);
    probe_leave(thread);
}
