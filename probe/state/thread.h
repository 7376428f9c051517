// What the probe knows of each thread.
#pragma once

#include "base/point_rules.h"
#include "base/race_rules.h"
#include "ipc/channel.h"
#include "state/vector_clock.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum { MAX_FRAMES = 8192, MAX_DEFERRED_SIGNALS = 1024 };
enum { MAX_LOCKS_KNOWN = 16 };

enum thread_state {
    THREAD_READY,     // running, or runnable unless a point holds it
    THREAD_BLOCKED,   // on something that the probe models
    THREAD_IN_KERNEL, // in the kernel, or back from it and queued
};

// The operation that a thread is about to perform.
struct step {
    uintptr_t pc, address;
    size_t size;
    enum event_kind kind;
    uint32_t nth;
    uint32_t choice; // once it has been made
    uint8_t watch_flags;
    uint8_t stores_to_miss; // the plan asks for these two; see sched/weak_atomics.h
    bool is_to_fail;
    bool ignored;          // by an annotation
    bool completes_copy;   // the read half of a copy whose write was the step before
    bool completes_update; // the write half of an instruction whose read was the step before
    bool is_raw;           // from machine code, where atomic loads and stores are plain moves
    bool follows_at_once;  // if it has to wait, it goes first when woken
    bool is_bare_hook;     // the call only announces the access, and does nothing for the program
    bool hides_value;      // of memory that only the C library understands
    const void *expected;  // of a compare-and-swap, which only reads unless memory holds this
    bool is_volatile;
    const char *call;       // its name, where the kind does not say enough
    uintptr_t library_lock; // that the C library holds during the call; or 0
};

// The signal handler that a thread is in; see sched/signal_landing.h.
struct handling {
    int signal; // 0 outside handlers
    uintptr_t frame;
    const struct interrupted_step *interrupted; // null unless the plan chose where it landed
};

struct interrupted_step {
    struct step step;
    struct event event;
    uint32_t locks_held;
    struct pending_points points;
    uintptr_t program_stack;
};

struct wait {
    const volatile void *object;
    const pthread_mutex_t *mutex; // if the object is one
    uint64_t deadline, ticket;
    struct pollfd *descriptors;
    size_t descriptor_count;
    bool woken;
    bool outside;    // something beyond this process may end the wait
    bool starving;   // has been woken before, and found the object taken again
    bool is_shared;  // another process of the run may end it
    bool needs_wake; // then a change of the object does not end it
    uint32_t word;   // the object's first, when the wait began
    struct shared_wait *entry;
    bool is_ahead; // is woken before those that have waited longer
};

// See sched/spin.h.
struct spin {
    uintptr_t pc, address; // of the loop's head
    uint64_t value, address_sum, lap_sum, round, confirmed_round;
    uint32_t laps, laps_allowed, other_steps;
    bool is_bare_hook; // of the head
    uint32_t loops;    // laps over the same addresses, whatever they found or changed
    uint32_t loops_when_watched;
    uint32_t laps_watched; // that are yet to show whether the others have ended its loop
    uint64_t first_check;  // how far into a slice; 0 for its end
};

struct fairness {
    uint64_t yielded_at, runnable_since, work_then;
};

// Of its latest wait with a deadline.
struct sleeping {
    uintptr_t pc;
    uint64_t work_then, earlier_work;
    bool is_nap;
};

// Where the fork server's samples have found it. Times are the thread's CPU time.
struct sampling {
    uint64_t run_epoch, steps, since;
    uint64_t site, resumed; // of an interrupt that may have been of a wait
};

// See state/happens_before.h.
struct ordering {
    struct clocks clocks;
    struct vector_clock released;   // by its last release fence
    struct vector_clock unacquired; // what its next acquire fence gets
    uint32_t lane;
    int32_t earliest_load; // the time before which x86 could not have made its next load
    uint8_t marks;         // of the code with no hook that it may have run since its last step
    bool has_returned;     // from a call with MARK_LAST_CALL, and has met no hook since
};

// What a call on a lock or its like will do, beyond what its step says; see sched/footprints.h.
enum intent { INTENT_NONE, INTENT_WAIT, INTENT_POST, INTENT_END };

struct intention {
    const volatile void *object;
    const volatile void *released; // a mutex
    size_t size;                   // of an allocation
    enum intent intent;
};

struct held_lock {
    const volatile void *lock;
    bool is_shared;
};

struct frame {
    uintptr_t caller, stack, callee;
    uint32_t context, call;
    bool has_no_exit_hook; // then its stack is the place of its return address
};

// The frame of another thread that a step's address lay in when the step became pending.
struct borrowed_frame {
    uint64_t step; // the count of the step that this is for
    const struct thread *owner;
    uint32_t owner_index, depth;
    struct frame frame;
    const uintptr_t *return_slot;
};

struct thread {
    // Every hook touches these. A hook takes its slow path once steps reaches limit.
    uint64_t steps, limit;
    uintptr_t address_sum, last_write;
    uint32_t depth;

    bool inside;       // in the probe's own code, where hooks do nothing
    bool is_pending;   // parked before its step, which could be taken at once
    bool queued;       // back from the kernel, and waiting for the turn
    bool busy;         // lost the turn while it computed with no hook
    bool retired;      // has ended
    bool is_entering;  // is in call_pairs_enter, which a signal may interrupt
    bool has_deferred; // signals or a cancellation, which wait until it leaves the probe
    bool cancel_deferred, cancel_pending;
    bool ignores_cancel_requests;  // it has had one, or is exiting
    bool is_at_locked_instruction; // of machine code, whose registers are saved
    bool is_first;                 // of its process
    bool has_given_stack;          // which the program may use again once the thread ends
    enum thread_state state;
    uint32_t index; // in order of creation, across the run
    uint32_t park_slot, children, forks, exit_rounds;
    uint32_t locks_held, ignore_depth;
    pid_t tid;
    uint64_t name;      // the same in every run; see THREAD_NAME_FACTOR
    uint64_t run_epoch; // the one that it began when it last left the probe
    uint64_t epoch;     // grows with each synchronisation; see recorder.c
    uint64_t steps_counted, steps_at_switch, priority;
    uint64_t limit_unless_recording;
    uint64_t held_until, held_at;            // by a breakpoint on a call
    uint64_t operations, steps_at_operation; // of the steps that are no plain accesses
    pthread_t handle;
    void *(*routine)(void *);
    void *argument;
    size_t stack_size;
    uintptr_t stack_low, stack_high;
    uintptr_t frames_low, frames_high;    // surely within the stack; 0 if that is not known
    uintptr_t program_stack, probe_stack; // stack pointers at its entry into the probe
    const void *registers, *vectors;      // as rewritten code has saved them there
    const void *python_state;             // likewise; see python_frames.h
    struct borrowed_frame borrowed;
    uint32_t unwound_context, last_call;
    uint64_t blocked_faults; // as the program sees its mask: a bit for each signal
    uint64_t pending_faults; // of those, the ones that have been sent meanwhile
    uint32_t mask_changes, mask_changes_recorded;
    struct handling handling;
    const struct interrupted_step *landing; // whose handler is about to begin
    stack_t nested_signal_stack; // one of the program's that lies in this thread's frames

    // Kept apart from the wait, which a signal handler may use for a wait of its own.
    const void *barrier;         // reached, and not yet open
    const void *wanted_to_write; // a read-write lock
    const void *mutex_to_retake; // after a wait on a condition

    struct step step;
    struct wait wait;
    struct spin spin;
    struct fairness fairness;
    struct sleeping sleeping;
    struct sampling sampling;
    struct ordering ordering;
    struct intention intention;
    uint64_t reached_in; // a search of the wait-for graph
    uint32_t known_lock_count;
    struct held_lock known_locks[MAX_LOCKS_KNOWN];
    struct event unfinished_write;
    uintptr_t unfinished_address, last_atomic_write;
    struct pending_points points;
    uint32_t deferred_count;
    siginfo_t deferred[MAX_DEFERRED_SIGNALS];
    struct frame frames[MAX_FRAMES];
    char signal_stack[64 * 1024];
};

// Null in a thread that is not under control.
extern __thread struct thread *self;

// Whether the caller is under control and outside the probe, so that its calls are steps.
static inline bool is_in_program(void) { return self && !self->inside; }

// Threads that have not ended, in order of creation. Only the thread with the turn may use it.
extern struct thread *live[MAX_LIVE_THREADS];
extern uint32_t live_count;

// Whether anything has yet been started that can come between this process's steps: a thread, a
// process or a signal.
extern bool has_had_rivals;

#define EACH_LIVE(name)                                                                            \
    for (struct thread **each_ = live, *(name); each_ < live + live_count && ((name) = *each_);    \
         each_++)

void threads_prepare(void);
struct thread *thread_allocate(void);
void thread_release(struct thread *thread);

// Makes the calling thread the one that the record stands for.
void thread_bind(struct thread *thread, size_t stack_size);

// Names a thread, tells Deadheat of it and adds it to the live ones. See sched/admission.h.
void thread_announce(struct thread *thread, struct thread *creator, uint32_t context);

// In the child of a fork: the caller is the only thread, under a new name.
void thread_announce_forked(struct thread *thread, uint32_t context);

void thread_retire(struct thread *thread);
struct thread *thread_with_handle(pthread_t handle);

// Whether the process has threads that the probe has not met.
bool threads_unknown(void);

static inline bool step_is_access(const struct step *step) {
    return step->kind <= STEP_FREE || step->kind == STEP_INIT || step->kind == STEP_DESTROY;
}

// The others are counted like plain accesses, and are switch points only at watched sites.
static inline bool step_is_operation(const struct step *step) {
    return step->kind > STEP_WRITE && step->kind != STEP_ALLOCATE;
}

static inline bool step_is_on_descriptor(const struct step *step) {
    return step->address - DESCRIPTOR_SPACE < (uint64_t)MAX_DESCRIPTORS * DESCRIPTOR_STRIDE;
}

static inline bool step_uses_object(const struct step *step) {
    return step->size == OBJECT_WORD && !step_is_access(step);
}

static inline bool step_only_reads(const struct step *step) {
    return step->kind == STEP_READ || step->kind == STEP_ATOMIC_READ;
}

static inline bool step_is_atomic(const struct step *step) {
    if (step->kind == STEP_ATOMIC_READ || step->kind == STEP_ATOMIC_WRITE) return true;
    return step->is_raw && step->size <= 8 && race_rules_is_atomic_address(step->address);
}

static inline bool steps_overlap(const struct step *a, const struct step *b) {
    return a->address < b->address + b->size && b->address < a->address + a->size;
}

// A compare-and-swap that would fail is a read.
static inline enum event_kind step_true_kind(const struct step *step) {
    for (size_t i = 0; step->expected && i < step->size; i++)
        if (((const char *)step->expected)[i] != ((const char *)step->address)[i])
            return STEP_ATOMIC_READ;
    return step->kind;
}

// Whether its process has or has had another thread, as far as this one's own life shows.
static inline bool thread_has_company(const struct thread *thread) {
    return !thread->is_first || thread->children > 0 || live_count > 1;
}

static inline bool on_stack_of(const struct thread *thread, uintptr_t address) {
    return address >= thread->stack_low && address < thread->stack_high;
}

static inline bool thread_has_deferred(const struct thread *thread, int signal) {
    for (uint32_t i = 0; i < LOAD(thread->deferred_count); i++)
        if (thread->deferred[i].si_signo == signal) return true;
    return false;
}

static inline bool wait_is_over(const struct thread *thread) {
    return thread->wait.woken || thread->wait.deadline <= channel->tally.clock ||
           LOAD(thread->has_deferred);
}
