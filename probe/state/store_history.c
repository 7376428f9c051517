#include "state/store_history.h"

#include "ipc/clock.h"
#include "state/happens_before.h"

enum { STORES_KEPT = MOST_STORES_MISSED + 1 };

// The standard asks that a store be seen "within a reasonable amount of time".
#define LONGEST_UNSEEN (10 * MILLISECOND)

static struct store *take_store(struct location *location) {
    static struct store *unused;
    if (UNLIKELY(!unused)) unused = reserve(0, sizeof *unused * MAX_LOCATIONS * STORES_KEPT);
    if (location->store_count < STORES_KEPT) {
        location->store_count++;
        if (!location->oldest) location->oldest = unused;
        return unused++;
    }
    channel_note_obstacle(OBSTACLE_TO_WEAK_MEMORY);
    struct store *store = location->oldest;
    location->oldest = store->newer;
    location->oldest->older = NULL;
    return store;
}

static struct store *append(struct location *location, const struct thread *thread,
                            atomic_value value) {
    struct store *store = take_store(location);
    store->value = value;
    store->older = location->newest;
    store->newer = NULL;
    store->pc = store->name = 0;
    store->clock = clock_now();
    store->lane = thread->ordering.lane;
    store->time = logical_time;
    store->number = store->older ? store->older->number + 1 : 0;
    store->seen = (struct vector_clock){{0}};
    if (store->older) store->older->newer = store;
    return location->newest = store;
}

struct location *history_of(const struct thread *thread, atomic_value in_memory) {
    struct location *location = location_at(thread->step.address);
    if (!location || (location->newest && location->newest->value == in_memory)) return location;
    // It is the first value, or one from a plain write or a library. No load may miss that.
    bool may_be_released = location->newest || in_memory;
    struct store *store = append(location, thread, in_memory);
    store->time = 0;
    store->released = may_be_released ? runtime_clocks.declared : (struct vector_clock){{0}};
    // It may have been an update, which continues a release sequence.
    if (store->older) vector_join(&store->released, &store->older->released);
    return location;
}

// Whether some access of the store happens before the clock's time.
static bool is_seen_by(const struct store *store, const struct vector_clock *clock) {
    bool is_seen = false;
    for (int lane = 0; lane < LANES; lane++)
        is_seen |= store->seen.at[lane] && store->seen.at[lane] <= clock->at[lane];
    return is_seen;
}

bool history_may_miss(const struct store *store, const struct thread *thread) {
    const struct ordering *own = &thread->ordering;
    if (store->seen.at[own->lane] || !store->older || store->time <= barrier_time ||
        clock_now() - store->clock > LONGEST_UNSEEN)
        return false;
    // x86 may make a load before its thread's earlier stores, but not before its earlier loads.
    if (channel->plan.rules == RULES_X86 && store->time < own->earliest_load) return false;
    return !is_seen_by(store, &own->clocks.declared);
}

static uint64_t name_of_step(const struct thread *thread) {
    return scramble(thread->name + thread->step.pc * THREAD_NAME_FACTOR + thread->step.nth);
}

static void note_access(struct store *store, const struct thread *thread) {
    int32_t *seen = &store->seen.at[thread->ordering.lane];
    if (!*seen) *seen = logical_time;
}

void history_read(struct thread *thread, struct location *location, struct store *store,
                  enum memory_order order) {
    struct ordering *own = &thread->ordering;
    // The laps of a spin say nothing new.
    if (!store->seen.at[own->lane])
        channel->tally.reads_from += scramble(name_of_step(thread) + store->name);
    note_access(store, thread);
    if (store->lane != own->lane) own->earliest_load = MAX(own->earliest_load, store->time + 1);
    vector_join(order & ORDER_ACQUIRE ? &own->clocks.declared : &own->unacquired, &store->released);
    vector_join(&own->clocks.strong, &location->clocks.strong);
    vector_join(&own->clocks.sequential, &location->clocks.sequential);
    order_tick(thread);
    vector_join(&location->accessed, &own->clocks.sequential);
}

void history_write(struct thread *thread, struct location *location, atomic_value value,
                   enum memory_order order, bool is_update) {
    struct ordering *own = &thread->ordering;
    struct store *store = append(location, thread, value);
    store->pc = thread->step.pc;
    store->name = name_of_step(thread);
    note_access(store, thread);
    order_tick(thread);
    store->released = order & ORDER_RELEASE ? own->clocks.declared : own->released;
    if (is_update) vector_join(&store->released, &store->older->released);
    if (is_update || order == ORDER_SEQ_CST) own->earliest_load = logical_time;
    vector_join(&own->clocks.sequential, &location->accessed);
    location->clocks.strong = own->clocks.strong;
    location->accessed = location->clocks.sequential = own->clocks.sequential;
}
