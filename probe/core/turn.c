#include "core/turn.h"

#include "core/away.h"
#include "core/clock.h"
#include "core/contexts.h"
#include "core/interrupts.h"
#include "core/processes.h"
#include "core/record.h"
#include "core/scheduler.h"

#include <errno.h>
#include <limits.h>

enum { ADOPTED_STACK_SIZE = 64 * 1024 };

static pthread_key_t end_key;
static __thread bool has_ended;
static __thread int program_errno;

static void order(struct thread *thread, enum seat_order what) {
    struct seat *seat = &channel->seats[thread->seat];
    __atomic_fetch_or(&seat->orders, what, __ATOMIC_SEQ_CST);
    if (thread != self) SYS(SYS_futex, &seat->orders, FUTEX_WAKE, 1);
}

void turn_give(struct thread *next) { order(next, SEAT_RUN); }

static bool close_gate(uint64_t open_gate) {
    return __atomic_compare_exchange_n(&channel->watch.gate, &open_gate, open_gate + 1, false,
                                       __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

void turn_await(struct thread *thread) {
    struct seat *seat = &channel->seats[thread->seat];
    for (;;) {
        uint32_t orders = __atomic_exchange_n(&seat->orders, 0, __ATOMIC_SEQ_CST);
        if (orders & SEAT_RUN) return;
        if (orders & SEAT_UNWIND) STORE(thread->unwound_context, context_unwound());
        if ((orders & SEAT_TAKE_OVER) && close_gate(LOAD(channel->watch.poked_gate))) {
            scheduler_take_over();
            continue;
        }
        STORE(seat->parked, true);
        SYS(SYS_futex, &seat->orders, FUTEX_WAIT, 0, NULL);
        STORE(seat->parked, false);
    }
}

uint32_t turn_ask_for_stack(struct thread *thread) {
    thread->unwound_context = UINT32_MAX;
    order(thread, SEAT_UNWIND);
    while (LOAD(thread->unwound_context) == UINT32_MAX) SYS(SYS_sched_yield);
    return thread->unwound_context;
}

void turn_count_steps(struct thread *thread) {
    uint64_t steps = thread->steps, fresh = steps - thread->steps_counted;
    thread->steps_counted = steps;
    channel->tally.steps += fresh;
    clock_advance(fresh);
}

struct thread *probe_enter(void) {
    struct thread *thread = self;
    if (!thread || thread->inside) return NULL;
    thread->inside = true;
    thread->limit = thread->limit_unless_recording = 0;
    program_errno = errno;
    if (UNLIKELY(!close_gate(thread->gate))) {
        STORE(thread->queued, true);
        turn_await(thread);
    }
    thread->program_stack = caller_stack;
    thread->probe_stack = (uintptr_t)__builtin_dwarf_cfa();
    turn_count_steps(thread);
    if (UNLIKELY(channel->watch.outside_time))
        clock_advance(__atomic_exchange_n(&channel->watch.outside_time, 0, __ATOMIC_RELAXED));
    if (UNLIKELY(thread->sampling.site)) interrupts_learn(thread);
    if (thread->unfinished_write.size) record_finish_write(thread);
    if (thread->depth && thread->frames[thread->depth - 1].has_no_exit_hook)
        frames_drop_returned(thread, (uintptr_t)__builtin_dwarf_cfa());
    return thread;
}

struct thread *probe_enter_adopting(void) {
    if (LIKELY(self || !controlled || has_ended)) return probe_enter();
    struct thread *thread = thread_allocate();
    program_errno = errno;
    thread->handle = pthread_self();
    thread_bind(thread, ADOPTED_STACK_SIZE);
    turn_watch_for_end(thread);
    away_adopt(thread);
    turn_await(thread);
    return thread;
}

// Sending a signal again gives its handler the mask, stack and context that it asked for.
static void deliver_deferred(struct thread *thread) {
    thread->has_deferred = false;
    while (thread->deferred_count > 0) {
        siginfo_t signal = thread->deferred[--thread->deferred_count];
        SYS(SYS_rt_tgsigqueueinfo, SYS(SYS_getpid), thread->tid, signal.si_signo, &signal);
    }
    if (thread->cancel_deferred) {
        thread->cancel_deferred = false;
        pthread_cancel(thread->handle);
    }
}

void probe_leave(struct thread *thread) {
    thread->limit_unless_recording = scheduler_step_limit(thread);
    thread->limit = channel->plan.recording ? 0 : thread->limit_unless_recording;
    thread->gate = channel->watch.gate + 1;
    channel->watch.running_tid = thread->tid;
    processes->run.operations = thread->operations;
    channel->watch.sampling = interrupts_sampling_time();
    errno = program_errno;
    STORE(channel->watch.gate, thread->gate);
    STORE(thread->inside, false);
    if (UNLIKELY(LOAD(thread->has_deferred))) deliver_deferred(thread);
}

// Setting the key again puts this destructor after the program's, which may take locks.
static void on_thread_end(void *record) {
    struct thread *thread = record;
    if (!controlled) return;
    if (++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        turn_watch_for_end(thread);
    } else if (probe_enter()) {
        has_ended = true;
        scheduler_end_thread(thread);
    }
}

void turn_prepare(void) { pthread_key_create(&end_key, on_thread_end); }

void turn_watch_for_end(struct thread *thread) { pthread_setspecific(end_key, thread); }
