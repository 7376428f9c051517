// The hooks that replace atomic operations. All are sequentially consistent, so the memory orders
// that the compilers pass after the operands are left undeclared.
#include "sched/access.h"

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

#define BEGIN(kind, expected) access_begin_atomic(place, sizeof *place, kind, expected, CALLER)

// `result` is the new value, in terms of `old` and `operand`.
#define UPDATE_HOOK(bits, name, result)                                                            \
    EXPORT value##bits __tsan_atomic##bits##_##name(volatile value##bits *place,                   \
                                                    value##bits operand) {                         \
        struct thread *thread = BEGIN(STEP_ATOMIC_WRITE, NULL);                                    \
        value##bits old = *place;                                                                  \
        while (!__sync_bool_compare_and_swap(place, old, (value##bits)(result))) old = *place;     \
        access_end_atomic(thread, true, (value##bits)(result) != old, (value##bits)(result));      \
        return old;                                                                                \
    }

#define ATOMIC_HOOKS(bits)                                                                         \
    EXPORT value##bits __tsan_atomic##bits##_load(volatile value##bits *place) {                   \
        struct thread *thread = BEGIN(STEP_ATOMIC_READ, NULL);                                     \
        value##bits value = (bits) == 128 ? load_wide(place) : *place;                             \
        access_end_atomic(thread, false, false, value);                                            \
        return value;                                                                              \
    }                                                                                              \
    static value##bits swap_if##bits(volatile value##bits *place, value##bits expected,            \
                                     value##bits wanted, uintptr_t pc) {                           \
        struct thread *thread =                                                                    \
            access_begin_atomic(place, sizeof *place, STEP_ATOMIC_WRITE, &expected, pc);           \
        value##bits found = __sync_val_compare_and_swap(place, expected, wanted);                  \
        bool wrote = found == expected;                                                            \
        access_end_atomic(thread, wrote, wrote &&wanted != found, wrote ? wanted : found);         \
        return found;                                                                              \
    }                                                                                              \
    EXPORT value##bits __tsan_atomic##bits##_compare_exchange_val(                                 \
        volatile value##bits *place, value##bits expected, value##bits wanted) {                   \
        return swap_if##bits(place, expected, wanted, CALLER);                                     \
    }                                                                                              \
    EXPORT int __tsan_atomic##bits##_compare_exchange_strong(                                      \
        volatile value##bits *place, value##bits *expected, value##bits wanted) {                  \
        value##bits assumed = *expected;                                                           \
        value##bits found = swap_if##bits(place, assumed, wanted, CALLER);                         \
        if (found != assumed) *expected = found;                                                   \
        return found == assumed;                                                                   \
    }                                                                                              \
    ALIAS(__tsan_atomic##bits##_compare_exchange_weak,                                             \
          __tsan_atomic##bits##_compare_exchange_strong);                                          \
    UPDATE_HOOK(bits, store, operand)                                                              \
    UPDATE_HOOK(bits, exchange, operand)                                                           \
    UPDATE_HOOK(bits, fetch_add, old + operand)                                                    \
    UPDATE_HOOK(bits, fetch_sub, old - operand)                                                    \
    UPDATE_HOOK(bits, fetch_and, (old) & (operand))                                                \
    UPDATE_HOOK(bits, fetch_or, old | operand)                                                     \
    UPDATE_HOOK(bits, fetch_xor, old ^ operand)                                                    \
    UPDATE_HOOK(bits, fetch_nand, ~(old & operand))

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
ATOMIC_HOOKS(128)

EXPORT void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

EXPORT void __tsan_atomic_signal_fence(void) {}
