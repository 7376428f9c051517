#include "detect/failure.h"

#include "base/libc_layouts.h"
#include "detect/child_deaths.h"
#include "detect/parked_steps.h"
#include "detect/recorder.h"
#include "state/contexts.h"
#include "state/heap.h"
#include "state/lock_owners.h"
#include "state/memory.h"
#include "state/modules.h"

enum direction { DIRECTION_UNKNOWN, DIRECTION_READ, DIRECTION_WRITE };
enum { PAGE_FAULT_TRAP = 14, PAGE_FAULT_WAS_WRITE = 2 };

static bool is_reporting;

// The signal that the failure would bring in a plain run, if any.
static int deadly_signal;

_Noreturn static void end(void) {
    if (deadly_signal) death_submit(deadly_signal);
    channel_end_run();
}

// A second failure, such as a fault in unwinding a smashed stack, ends the run with what is known.
static void begin(int signal) {
    if (__atomic_exchange_n(&is_reporting, true, __ATOMIC_SEQ_CST)) end();
    deadly_signal = signal;
}

// The number of the thread that has the mutex which this one waits for, plus 1; or 0.
static uint64_t owner_awaited_by(const struct thread *waiter) {
    if (waiter->state != THREAD_BLOCKED || !waiter->wait.mutex) return 0;
    return owner_numbered(mutex_owner(waiter->wait.mutex));
}

static void report_pending(struct thread *thread) {
    bool is_at_step = thread->is_pending || thread->state == THREAD_BLOCKED;
    if (!is_at_step) thread->step = (struct step){.kind = STEP_YIELD};
    uint32_t context = context_of_step(thread);
    if (!is_at_step && thread == self) context = context_unwound();
    if (!context && thread->depth) context = context_at(thread, 0);
    struct event step = step_event(thread, context);
    channel_emit((struct event){.kind = EVENT_PENDING,
                                .size = thread->state != THREAD_READY,
                                .value = owner_awaited_by(thread)});
    channel_emit(step);
}

static void report_other_processes(bool only_blocked) {
    uint32_t cursor = 0;
    for (const struct parked_step *parked; (parked = parked_steps_next(&cursor));) {
        if (only_blocked && !parked->is_blocked) continue;
        channel_emit((struct event){.kind = EVENT_PENDING, .size = parked->is_blocked});
        channel_emit_for(parked->process, parked->event);
    }
}

_Noreturn static void finish(const struct thread *culprit) {
    EACH_LIVE(thread) if (thread != culprit) report_pending(thread);
    report_other_processes(false);
    end();
}

void failure_report_access(struct thread *thread, enum failure_kind kind,
                           const struct event *memory) {
    begin(kind == FAILURE_DOUBLE_FREE ? SIGABRT : 0);
    const struct step *step = &thread->step;
    uintptr_t bad = heap_first_bad_byte(step->address, step->size);
    record_step(thread, UNKNOWN_VALUE);
    uint32_t context = context_in_event(thread, context_of_step(thread));
    if (memory) channel_emit(*memory);
    if (!memory) memory_describe(bad ? bad : step->address, NULL);
    channel_emit((struct event){.kind = EVENT_FAILURE,
                                .size = kind,
                                .thread = thread->index,
                                .address = step->address,
                                .nth = step_only_reads(step) ? DIRECTION_READ : DIRECTION_WRITE,
                                .context = context});
    finish(thread);
}

void failure_note_misuse(struct thread *thread, enum failure_kind kind) {
    if (thread->step.watch_flags & WATCH_GUARD) failure_report_access(thread, kind, NULL);
    if (!race_rules_is_new(thread->step.pc, kind)) return;
    channel_emit((struct event){.kind = EVENT_MISUSE,
                                .size = kind,
                                .thread = thread->index,
                                .context = context_in_event(thread, context_of_step(thread))});
}

void failure_report_signal(struct thread *thread, const siginfo_t *signal,
                           const ucontext_t *machine) {
    begin(signal->si_signo);
    const greg_t *registers = machine->uc_mcontext.gregs;
    // The hook of an atomic makes the access itself, and records it only afterwards.
    bool is_in_hook = is_probe(registers[REG_RIP]) && step_is_atomic(&thread->step);
    if (is_in_hook && !thread->step.is_raw && (uintptr_t)signal->si_addr == thread->step.address)
        record_step(thread, UNKNOWN_VALUE);
    struct event event = {.kind = EVENT_FAILURE,
                          .size = FAILURE_SIGNAL,
                          .thread = thread->index,
                          .value = signal->si_signo};
    if (signal->si_code > 0 && registers[REG_TRAPNO] == PAGE_FAULT_TRAP) {
        event.address = (uintptr_t)signal->si_addr;
        event.nth = registers[REG_ERR] & PAGE_FAULT_WAS_WRITE ? DIRECTION_WRITE : DIRECTION_READ;
    }
    // After a call through a bad pointer, only the return address says where the thread was.
    bool jumped_wild = event.nth && event.address == (uintptr_t)registers[REG_RIP];
    uintptr_t pc = jumped_wild ? *(uintptr_t *)registers[REG_RSP] : registers[REG_RIP] + 1UL;
    event.context = context_in_event(thread, context_at(thread, pc));
    channel_emit(event);
    if (!jumped_wild) {
        event.context = context_in_event(thread, context_unwound());
        channel_emit(event);
    }
    finish(thread);
}

static bool waits_endlessly(const struct thread *thread) {
    const struct wait *wait = &thread->wait;
    return thread->state == THREAD_BLOCKED && wait->object && wait->deadline == NEVER &&
           !wait->woken && !wait->outside;
}

void failure_report_stuck(enum failure_kind kind) {
    begin(0);
    channel_emit((struct event){.kind = EVENT_FAILURE, .size = kind, .thread = self->index});
    EACH_LIVE(thread) {
        if (kind != FAILURE_PARTIAL_DEADLOCK || waits_endlessly(thread)) report_pending(thread);
    }
    if (kind != FAILURE_PARTIAL_DEADLOCK) report_other_processes(true);
    end();
}
