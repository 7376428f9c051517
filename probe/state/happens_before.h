// C++20's happens-before, in runs whose plan has rules. Every call here needs the turn.
//
// An event is known by its thread's lane and by the logical time at which it came. Any doubt and
// any limit adds order, so what these clocks leave unordered is unordered in the program too.
#pragma once

#include "state/thread.h"

// Whether the run follows memory orders. It stops doing so after MOST_STEPS_FOLLOWED.
extern bool follows_orders;
enum { MOST_STEPS_FOLLOWED = 1 << 27 };

// The time of the next event, and that of the last one before a barrier.
extern int32_t logical_time, barrier_time;

// What the C and C++ libraries and the kernel pass from one of their callers to the next.
extern struct clocks runtime_clocks;

// What the threads knew when they freed memory. Whoever is given it again comes after.
extern struct clocks freed_clocks;

ALWAYS_INLINE bool comes_before(uint32_t lane, int32_t time, const struct thread *thread,
                                const struct vector_clock *clock) {
    return time <= clock->at[lane] || time <= barrier_time || lane == thread->ordering.lane;
}

// Ends the thread's present event, so that its clocks cover that and no later one.
ALWAYS_INLINE void order_tick(struct thread *thread) {
    struct clocks *clocks = &thread->ordering.clocks;
    uint32_t lane = thread->ordering.lane;
    clocks->declared.at[lane] = clocks->strong.at[lane] = clocks->sequential.at[lane] =
        logical_time++;
}

// Everything so far, in any thread, happens before everything from now on.
static inline void order_barrier(void) {
    barrier_time = logical_time++;
    if (live_count > 1) channel_note_obstacle(OBSTACLE_TO_WEAK_MEMORY);
}

void order_acquire(struct thread *thread, const struct clocks *object);
void order_release(struct thread *thread, struct clocks *object);

// A place in the single order that neither acquires nor releases. A system call has one.
void order_store_load_fence(struct thread *thread);

// A call of the C or C++ library that may have synchronised with any other.
void order_runtime_call(struct thread *thread);

// A step on a lock, a condition, a thread, a stream or their like has taken effect.
void order_after_step(struct thread *thread, enum event_kind kind, uintptr_t object);

// Such a step is pending. The call that it stands for may have released something already.
void order_before_step(struct thread *thread);

void order_fence(struct thread *thread, enum memory_order order);

// The creator is null for a thread that the program's own code did not start.
void order_thread_created(struct thread *thread, struct thread *creator);
void order_thread_begins(struct thread *thread);
void order_thread_ends(struct thread *thread);
