#include "state/happens_before.h"

#include "state/locations.h"
#include "state/single_order.h"

enum { MOST_ENDED_STACKS = 256 };

bool follows_orders;
int32_t logical_time = 1, barrier_time;
struct clocks runtime_clocks, freed_clocks;

// The C library hands a stack on under a lock of its own.
static struct ended_stack {
    uintptr_t low, high;
    struct clocks clocks;
} ended_stacks[MOST_ENDED_STACKS];
static uint32_t ended_stack_count;

// On x86 whatever synchronises has a locked instruction, which no later load can pass.
static void hold_loads_back(struct thread *thread) {
    thread->ordering.earliest_load = logical_time;
}

void order_acquire(struct thread *thread, const struct clocks *object) {
    clocks_join(&thread->ordering.clocks, object);
    hold_loads_back(thread);
}

void order_release(struct thread *thread, struct clocks *object) {
    order_tick(thread);
    clocks_join(object, &thread->ordering.clocks);
    hold_loads_back(thread);
}

static void release_to(struct thread *thread, uintptr_t object) {
    struct location *location = location_at(object);
    if (!location) return order_barrier();
    order_release(thread, &location->clocks);
}

static void acquire_from(struct thread *thread, uintptr_t object) {
    struct location *location = location_at(object);
    if (!location) return order_barrier();
    order_acquire(thread, &location->clocks);
    // The kernel reads a futex's word, with no regard for the order with which it was stored.
    if (location->newest) vector_join(&thread->ordering.clocks.declared, &location->clocks.strong);
}

void order_store_load_fence(struct thread *thread) {
    order_tick(thread);
    hold_loads_back(thread);
    single_order_note(thread, (struct coherence){NULL, 0}, ORDER_SEQ_CST,
                      &thread->ordering.clocks.declared);
}

void order_runtime_call(struct thread *thread) {
    order_acquire(thread, &runtime_clocks);
    order_store_load_fence(thread);
    order_release(thread, &runtime_clocks);
}

void order_after_step(struct thread *thread, enum event_kind kind, uintptr_t object) {
    if (kind == STEP_LOCK || kind == STEP_READ_LOCK || kind == STEP_JOIN || kind == STEP_SYNC)
        acquire_from(thread, object);
    if (kind == STEP_UNLOCK || kind == STEP_SYNC) release_to(thread, object);
    if (kind == STEP_IO || (kind >= STEP_CLOSE && kind <= STEP_FILE_WRITE))
        order_runtime_call(thread);
}

void order_before_step(struct thread *thread) {
    if (thread->step.kind == STEP_SYNC) release_to(thread, thread->step.address);
}

void order_fence(struct thread *thread, enum memory_order order) {
    struct ordering *own = &thread->ordering;
    if (order & ORDER_ACQUIRE) vector_join(&own->clocks.declared, &own->unacquired);
    if (order == ORDER_SEQ_CST) {
        order_store_load_fence(thread);
    } else {
        order_tick(thread);
    }
    if (order & ORDER_RELEASE) own->released = own->clocks.declared;
}

// Of the lanes that have fewest threads, the one that was given out longest ago.
static uint32_t emptiest_lane(const struct thread *thread) {
    static uint32_t next;
    uint32_t threads[LANES] = {0}, best = next;
    EACH_LIVE(other) threads[other->ordering.lane] += other != thread;
    for (uint32_t lane = (next + 1) % LANES; lane != next; lane = (lane + 1) % LANES)
        if (threads[lane] < threads[best]) best = lane;
    next = (best + 1) % LANES;
    return best;
}

void order_thread_created(struct thread *thread, struct thread *creator) {
    thread->ordering.lane = emptiest_lane(thread);
    hold_loads_back(thread);
    if (!creator) return order_barrier();
    order_release(creator, &thread->ordering.clocks);
}

// A thread's frames and thread-local variables lie below its handle.
void order_thread_begins(struct thread *thread) {
    uintptr_t high = (uintptr_t)thread->handle, low = high - thread->stack_size;
    for (struct ended_stack *ended = ended_stacks; ended < ended_stacks + ended_stack_count;
         ended++)
        if (ended->low < high && low < ended->high)
            clocks_join(&thread->ordering.clocks, &ended->clocks);
}

void order_thread_ends(struct thread *thread) {
    uintptr_t high = (uintptr_t)thread->handle, low = high - thread->stack_size;
    release_to(thread, high);
    struct ended_stack *ended = ended_stacks, *end = ended_stacks + ended_stack_count;
    while (ended < end && (ended->high != high || ended->low != low)) ended++;
    if (!thread->stack_size || ended == ended_stacks + MOST_ENDED_STACKS) return order_barrier();
    ended_stack_count += ended == end;
    ended->low = low;
    ended->high = high;
    order_release(thread, &ended->clocks);
}
