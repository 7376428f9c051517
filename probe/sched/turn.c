#include "sched/turn.h"

#include "detect/old_bytes.h"
#include "detect/recorder.h"
#include "ipc/clock.h"
#include "ipc/park_slots.h"
#include "ipc/processes.h"
#include "sched/admission.h"
#include "sched/interrupts.h"
#include "sched/scheduler.h"
#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/python_frames.h"

#include <errno.h>
#include <limits.h>

enum { ADOPTED_STACK_SIZE = 64 * 1024 };

static pthread_key_t end_key;
static __thread bool has_ended;
static __thread int program_errno;

void turn_give(struct thread *next) {
    park_slot_order(&channel->park_slots[next->park_slot], PARK_RUN, next != self);
}

static bool end_epoch(uint64_t epoch) {
    return COMPARE_AND_SWAP(channel->watch.run_epoch, epoch, epoch + 1);
}

void turn_await(struct thread *thread) {
    struct park_slot *slot = &channel->park_slots[thread->park_slot];
    for (;;) {
        uint32_t orders = __atomic_exchange_n(&slot->orders, 0, __ATOMIC_SEQ_CST);
        if (orders & PARK_RUN) return;
        if (orders & PARK_UNWIND) STORE(thread->unwound_context, context_unwound());
        if ((orders & PARK_TAKE_OVER) && end_epoch(LOAD(channel->watch.take_over_epoch))) {
            scheduler_take_over();
            continue;
        }
        STORE(slot->parked, true);
        SYS(SYS_futex, &slot->orders, FUTEX_WAIT, 0, NULL);
        STORE(slot->parked, false);
    }
}

void turn_count_steps(struct thread *thread) {
    uint64_t steps = thread->steps, fresh = steps - thread->steps_counted;
    thread->steps_counted = steps;
    channel->tally.steps += fresh;
    clock_advance(fresh);
}

static bool is_in_own_epoch(const struct thread *thread) {
    return LOAD(channel->watch.run_epoch) == thread->run_epoch;
}

bool turn_has_time_for(const struct thread *thread, uint64_t cost) {
    return thread->steps + cost < thread->limit && is_in_own_epoch(thread);
}

void turn_charge(struct thread *thread, uint64_t cost) {
    clock_advance(cost);
    STORE(thread->limit, thread->limit - cost);
    // A take-over may have set the limit to 0 meanwhile.
    if (!is_in_own_epoch(thread)) STORE(thread->limit, 0);
}

struct thread *probe_enter(void) {
    struct thread *thread = self;
    if (!thread || thread->inside) return NULL;
    thread->inside = true;
    thread->limit = thread->limit_unless_recording = 0;
    program_errno = errno;
    if (UNLIKELY(!end_epoch(thread->run_epoch))) {
        STORE(thread->queued, true);
        turn_await(thread);
    }
    if (UNLIKELY(old_bytes_reader)) old_bytes_take_back();
    if (UNLIKELY(python_state_of_caller)) thread->python_state = python_state_of_caller();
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
    admission_request(thread);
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
    thread->limit = channel->plan.recording || follows_orders ? 0 : thread->limit_unless_recording;
    thread->run_epoch = channel->watch.run_epoch + 1;
    channel->watch.running_tid = thread->tid;
    processes->run.operations = thread->operations;
    channel->watch.sampling = interrupts_sampling_time();
    errno = program_errno;
    STORE(channel->watch.run_epoch, thread->run_epoch);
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
