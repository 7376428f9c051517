// The hooks that replace atomic operations. On memory, all are sequentially consistent.
#include "sched/access.h"
#include "sched/turn.h"
#include "sched/weak_atomics.h"
#include "state/happens_before.h"

typedef uint8_t value8;
typedef uint16_t value16;
typedef uint32_t value32;
typedef uint64_t value64;
typedef unsigned __int128 value128;

static value128 move_wide(const volatile void *place) {
    value128 value;
    __asm__ volatile("movdqa %1, %0"
                     : "=x"(value)
                     : "m"(*(const volatile value128 *)place)
                     : "memory");
    return value;
}

// cmpxchg16b always writes, and so faults on read-only memory. An aligned move is atomic on every
// processor with AVX. For the others, two moves must agree.
static value128 load_wide(const volatile void *place) {
    value128 value = move_wide(place);
    for (value128 again; (again = move_wide(place)) != value;) value = again;
    return value;
}

// clang gives a weak and a strong compare-and-swap the same hook, whose result is only the value
// read. The wrapper's macros tell them apart through this; see compiler/weak_swaps.sh.
enum { SWAP_IS_STRONG, SWAP_IS_WEAK, SWAP_HAS_FAILED };
EXPORT __thread uint8_t __deadheat_swap;

// gcc passes flags above the order. Compilers treat consume as acquire.
static uint32_t order_of(int argument) {
    static const uint8_t orders[8] = {ORDER_RELAXED, ORDER_ACQUIRE, ORDER_ACQUIRE, ORDER_RELEASE,
                                      ORDER_ACQ_REL, ORDER_SEQ_CST, ORDER_SEQ_CST, ORDER_SEQ_CST};
    return orders[argument & 7];
}

static uint32_t orders_of_swap(int on_success, int on_failure, bool is_weak) {
    return order_of(on_success) | order_of(on_failure) << FAILURE_ORDER_SHIFT |
           (is_weak ? 0 : NEVER_FAILS_SPURIOUSLY);
}

// Whether the run follows memory orders. Any other only tells Deadheat whether that could matter.
static bool is_followed(const struct thread *thread, bool is_weak) {
    if (!thread) return false;
    channel->tally.weak_atomics += is_weak && thread_has_company(thread);
    return UNLIKELY(follows_orders);
}

#define IS_FOLLOWED(order) is_followed(thread, order_of(order) != ORDER_SEQ_CST)
#define BEGIN(kind, expected) access_begin_atomic(place, sizeof *place, kind, expected, CALLER)

// `result` is the new value, in terms of `old` and `operand`.
#define WRITING_HOOK(bits, name, kind, result)                                                     \
    EXPORT value##bits __tsan_atomic##bits##_##name(volatile value##bits *place,                   \
                                                    value##bits operand, int order) {              \
        struct thread *thread = BEGIN(STEP_ATOMIC_WRITE, NULL);                                    \
        value##bits old = *place;                                                                  \
        while (!__sync_bool_compare_and_swap(place, old, (value##bits)(result))) old = *place;     \
        if (IS_FOLLOWED(order))                                                                    \
            weak_write(thread, kind, order_of(order), old, (value##bits)(result));                 \
        access_end_atomic(thread, true, (value##bits)(result) != old, (value##bits)(result));      \
        return old;                                                                                \
    }
#define UPDATE_HOOK(bits, name, result) WRITING_HOOK(bits, name, ATOMIC_KIND_UPDATE, result)

#define SWAP_HOOK(bits, name, is_weak)                                                             \
    EXPORT int __tsan_atomic##bits##_compare_exchange_##name(                                      \
        volatile value##bits *place, value##bits *expected, value##bits wanted, int on_success,    \
        int on_failure) {                                                                          \
        value##bits value = *expected;                                                             \
        bool wrote = swap_if##bits(place, &value, wanted,                                          \
                                   orders_of_swap(on_success, on_failure, is_weak), CALLER);       \
        if (!wrote) *expected = value;                                                             \
        return wrote;                                                                              \
    }

#define ATOMIC_HOOKS(bits)                                                                         \
    static value##bits load##bits(volatile value##bits *place) {                                   \
        return (bits) == 128 ? load_wide(place) : *place;                                          \
    }                                                                                              \
    EXPORT value##bits __tsan_atomic##bits##_load(volatile value##bits *place, int order) {        \
        struct thread *thread = BEGIN(STEP_ATOMIC_READ, NULL);                                     \
        value##bits value = load##bits(place);                                                     \
        if (IS_FOLLOWED(order)) value = weak_load(thread, order_of(order), value);                 \
        access_end_atomic(thread, false, false, value);                                            \
        return value;                                                                              \
    }                                                                                              \
    /* `value` goes in as the one expected, and comes out as the one read. */                      \
    static bool swap_if##bits(volatile value##bits *place, value##bits *value, value##bits wanted, \
                              uint32_t orders, uintptr_t pc) {                                     \
        value##bits expected = *value;                                                             \
        struct thread *thread =                                                                    \
            access_begin_atomic(place, sizeof *place, STEP_ATOMIC_WRITE, &expected, pc);           \
        bool writes = true;                                                                        \
        if (is_followed(thread, orders != STRONGEST_SWAP)) {                                       \
            atomic_value read = load##bits(place);                                                 \
            writes = weak_compare(thread, orders, &read, expected, wanted);                        \
            *value = read;                                                                         \
        }                                                                                          \
        if (writes) *value = __sync_val_compare_and_swap(place, expected, wanted);                 \
        writes &= *value == expected;                                                              \
        access_end_atomic(thread, writes, writes &&wanted != expected, writes ? wanted : *value);  \
        return writes;                                                                             \
    }                                                                                              \
    EXPORT value##bits __tsan_atomic##bits##_compare_exchange_val(                                 \
        volatile value##bits *place, value##bits value, value##bits wanted, int on_success,        \
        int on_failure) {                                                                          \
        bool is_weak = __deadheat_swap == SWAP_IS_WEAK;                                            \
        __deadheat_swap = SWAP_IS_STRONG;                                                          \
        if (!swap_if##bits(place, &value, wanted, orders_of_swap(on_success, on_failure, is_weak), \
                           CALLER) &&                                                              \
            is_weak)                                                                               \
            __deadheat_swap = SWAP_HAS_FAILED;                                                     \
        return value;                                                                              \
    }                                                                                              \
    SWAP_HOOK(bits, strong, false)                                                                 \
    SWAP_HOOK(bits, weak, true)                                                                    \
    WRITING_HOOK(bits, store, ATOMIC_KIND_STORE, operand)                                          \
    UPDATE_HOOK(bits, exchange, operand)                                                           \
    UPDATE_HOOK(bits, fetch_add, old + operand)                                                    \
    UPDATE_HOOK(bits, fetch_sub, old - operand)                                                    \
    UPDATE_HOOK(bits, fetch_and, (old) & (operand))                                                \
    UPDATE_HOOK(bits, fetch_or, old | operand)                                                     \
    UPDATE_HOOK(bits, fetch_xor, old ^ operand)                                                    \
    UPDATE_HOOK(bits, fetch_nand, ~(old & operand))

enum {
    STRONGEST_SWAP = ORDER_SEQ_CST | ORDER_SEQ_CST << FAILURE_ORDER_SHIFT | NEVER_FAILS_SPURIOUSLY
};

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
ATOMIC_HOOKS(128)

// A fence is no step, since no other thread can tell when it comes.
EXPORT void __tsan_atomic_thread_fence(int order) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uintptr_t pc = CALLER;
    struct thread *thread = follows_orders ? probe_enter() : NULL;
    if (!thread) return;
    weak_fence(thread, order_of(order), pc);
    probe_leave(thread);
}

EXPORT void __tsan_atomic_signal_fence(void) {}
