#include "sched/weak_atomics.h"

#include "detect/weak_races.h"
#include "sched/choices.h"
#include "sched/systematic.h"
#include "sched/weak_memory.h"
#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/hookless.h"
#include "state/modules.h"
#include "state/single_order.h"

enum { ORDER_MASK = (1 << FAILURE_ORDER_SHIFT) - 1, ATOMICS_REMEMBERED = 4096 };

static void list_atomic(struct thread *thread, uintptr_t pc, enum atomic_kind kind,
                        uint32_t orders) {
    static uint64_t listed[ATOMICS_REMEMBERED];
    uint32_t context = context_at(thread, pc);
    uint64_t key = (uint64_t)orders << 32 | context,
             *slot = &listed[scramble(key) % ATOMICS_REMEMBERED];
    if (*slot == key) return;
    *slot = key;
    channel_emit((struct event){
        .kind = EVENT_ATOMIC, .context = context_publish(context), .size = kind, .value = orders});
}

// With what the plan adds. An annotation that hides an atomic also vouches for it.
static uint32_t orders_in_force(struct thread *thread, uintptr_t pc, enum atomic_kind kind,
                                uint32_t orders) {
    if (thread->ignore_depth) return UINT32_MAX;
    if (channel->plan.lists_atomics && thread_has_company(thread))
        list_atomic(thread, pc, kind, orders);
    uint64_t count = MIN(channel->plan.strengthening_count, MAX_STRENGTHENINGS);
    uint64_t site = count ? site_of(pc) : 0;
    for (const struct point *each = channel->strengthenings; count > 0; each++, count--)
        if (each->site == site && points_is_in_context(&thread->points, each))
            orders |= each->choice;
    return orders;
}

static struct coherence coherence_of(const struct location *location, const struct store *store,
                                     bool is_read) {
    return (struct coherence){location, 2 * store->number + is_read};
}

// A bit for each number of stores that the load may miss and so get another value. Until a run has
// left sequential consistency, a value that some other schedule would give is not worth a choice.
static uint32_t stale_options(const struct thread *thread, const struct location *location,
                              enum memory_order order, const atomic_value *expected) {
    const struct vector_clock *sequential = &thread->ordering.clocks.sequential;
    uint32_t options = 0, count = 1;
    for (const struct store *missed = location->newest; history_may_miss(missed, thread);
         missed = missed->older, count++) {
        const struct store *read = missed->older;
        if (read->value == location->newest->value || (expected && read->value == *expected) ||
            !(has_read_stale || comes_before(missed->lane, missed->time, thread, sequential)))
            continue;
        if (!single_order_allows(thread, coherence_of(location, read, true), order, missed->time))
            break;
        options |= 1U << count;
    }
    return options;
}

// The exhaustive search has all orders, and so needs a stale value only where the newest store must
// come first. But it needs those that equal the newest, since they may order less.
static uint32_t all_stale_options(const struct thread *thread, const struct location *location,
                                  enum memory_order order, const atomic_value *expected) {
    const struct store *newest = location->newest;
    uint32_t options = 0, count = 1;
    if (!comes_before(newest->lane, newest->time, thread, &thread->ordering.clocks.sequential))
        return 0;
    for (const struct store *missed = newest; history_may_miss(missed, thread);
         missed = missed->older, count++) {
        if (!single_order_allows(thread, coherence_of(location, missed->older, true), order,
                                 missed->time))
            break;
        options |= (uint32_t)(!expected || missed->older->value != *expected) << count;
    }
    return options;
}

// The oldest that the plan asks for and the rules allow. A compare-and-swap that reads it fails, so
// a strong one cannot read the value that it expects.
static struct store *choose_store(struct thread *thread, const struct location *location,
                                  enum memory_order order, const atomic_value *expected) {
    // A replay of the exhaustive search may ask for any that the rules allow.
    bool takes_any = is_systematic || (thread->step.stores_to_miss && channel->plan.switch_count);
    uint32_t options = takes_any ? all_stale_options(thread, location, order, expected) : 0;
    if (is_systematic)
        thread->step.stores_to_miss = systematic_option(thread, CHOICE_STALE_VALUE, options);
    if (!is_systematic) options |= stale_options(thread, location, order, expected);
    uint32_t asked = options & ((2U << thread->step.stores_to_miss) - 1);
    struct store *store = location->newest;
    if (options && !asked) weak_memory_offer(thread, CHOICE_STALE_VALUE, options, store->pc);
    if (!asked) return store;
    uint32_t missed = 31 - __builtin_clz(asked);
    choice_make(thread, CHOICE_STALE_VALUE, missed);
    has_read_stale = true;
    for (; missed > 0; missed--) store = store->older;
    single_order_note_stale(store->newer->time);
    return store;
}

// Beyond the limit of locations, an atomic orders everything.
static struct location *history_or_barrier(const struct thread *thread, atomic_value in_memory) {
    struct location *location = history_of(thread, in_memory);
    if (!location) order_barrier();
    return location;
}

static void read_from(struct thread *thread, struct location *location, enum memory_order order,
                      struct store *store) {
    struct vector_clock before = thread->ordering.clocks.declared;
    history_read(thread, location, store, order);
    single_order_note(thread, coherence_of(location, store, true), order, &before);
    weak_memory_access(thread);
}

atomic_value weak_load(struct thread *thread, uint32_t orders, atomic_value newest) {
    enum memory_order order =
        orders_in_force(thread, thread->step.pc, ATOMIC_KIND_LOAD, orders) & ORDER_MASK;
    struct location *location = history_or_barrier(thread, newest);
    if (!location) return newest;
    struct store *store = choose_store(thread, location, order, NULL);
    read_from(thread, location, order, store);
    return store->value;
}

static void write_to(struct thread *thread, struct location *location, enum memory_order order,
                     bool is_update, atomic_value value) {
    struct vector_clock before = thread->ordering.clocks.declared;
    if (is_update) history_read(thread, location, location->newest, order);
    weak_memory_access(thread);
    history_write(thread, location, value, order, is_update);
    single_order_note(thread, coherence_of(location, location->newest, false), order, &before);
}

void weak_write(struct thread *thread, enum atomic_kind kind, uint32_t orders, atomic_value old,
                atomic_value value) {
    enum memory_order order = orders_in_force(thread, thread->step.pc, kind, orders) & ORDER_MASK;
    struct location *location = history_or_barrier(thread, old);
    if (location) write_to(thread, location, order, kind == ATOMIC_KIND_UPDATE, value);
}

static bool fails_spuriously(struct thread *thread, uint32_t orders) {
    if (orders & NEVER_FAILS_SPURIOUSLY) return false;
    if (is_systematic)
        thread->step.is_to_fail = systematic_option(thread, CHOICE_SPURIOUS_FAILURE, 1 << 1);
    if (thread->step.is_to_fail) {
        choice_make(thread, CHOICE_SPURIOUS_FAILURE, 1);
    } else {
        weak_memory_offer(thread, CHOICE_SPURIOUS_FAILURE, 1 << 1, 0);
    }
    return thread->step.is_to_fail;
}

// On x86 it is a locked instruction: it reads the newest value, and fails only for a reason.
bool weak_compare(struct thread *thread, uint32_t orders, atomic_value *value,
                  atomic_value expected, atomic_value wanted) {
    orders = orders_in_force(thread, thread->step.pc, ATOMIC_KIND_COMPARE_AND_SWAP, orders);
    enum memory_order on_failure = (orders >> FAILURE_ORDER_SHIFT) & ORDER_MASK;
    struct location *location = history_or_barrier(thread, *value);
    if (!location) return *value == expected;
    bool is_locked = channel->plan.rules == RULES_X86;
    struct store *store = is_locked
                              ? location->newest
                              : choose_store(thread, location, on_failure,
                                             orders & NEVER_FAILS_SPURIOUSLY ? &expected : NULL);
    *value = store->value;
    if (*value == expected && store == location->newest &&
        (is_locked || !fails_spuriously(thread, orders))) {
        write_to(thread, location, orders & ORDER_MASK, true, wanted);
        return true;
    }
    thread->step.kind = STEP_ATOMIC_READ;
    read_from(thread, location, on_failure, store);
    thread->ordering.earliest_load = logical_time;
    return false;
}

void weak_fence(struct thread *thread, uint32_t orders, uintptr_t pc) {
    hookless_arrive(thread, pc, false);
    order_fence(thread, orders_in_force(thread, pc, ATOMIC_KIND_FENCE, orders) & ORDER_MASK);
}

void weak_futex(struct thread *thread) {
    order_store_load_fence(thread);
    struct location *location = location_at(thread->step.address);
    if (!location || !location->newest) return;
    struct vector_clock before = thread->ordering.clocks.declared;
    history_read(thread, location, location->newest, ORDER_RELAXED);
    single_order_note(thread, coherence_of(location, location->newest, true), ORDER_RELAXED,
                      &before);
}
