// The kernel without the C library, whose wrappers set errno, are cancellation points, and are in
// part replaced by this probe.
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define COMPARE_AND_SWAP(place, old, new) __sync_bool_compare_and_swap(&(place), old, new)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Exports a function of this file under one more name.
#define ALIAS(name, function) EXPORT __typeof__(function) name __attribute__((alias(#function)))

// The place from which the program called. Its stack pointer there is noted for stack_guard.c.
extern __thread uintptr_t caller_stack;
ALWAYS_INLINE uintptr_t noting_stack(uintptr_t pc, const void *stack) {
    caller_stack = (uintptr_t)stack;
    return pc;
}
#define CALLER noting_stack(RETURN_ADDRESS, __builtin_dwarf_cfa())

// Rewritten code calls its entry hook with every register live.
#define GENERAL_REGISTERS_ONLY __attribute__((target("general-regs-only")))

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define NEVER UINT64_MAX

enum { PAGE = 4096 };

typedef uint16_t __attribute__((aligned(1), may_alias)) unaligned16;
typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned32;
typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned64;

static inline long sys6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                  \
    sys6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// Returns the result, or minus the error number.
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline struct timespec to_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

// Times beyond two centuries mean "never" in practice, and would overflow.
static inline uint64_t to_nanoseconds(struct timespec time) {
    if (time.tv_sec < 0) return 0;
    if (time.tv_sec > 7000000000) return NEVER;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t sys_clock(clockid_t clock) {
    struct timespec now = {0, 0};
    SYS(SYS_clock_gettime, clock, &now);
    return to_nanoseconds(now);
}

static inline void sys_sleep(uint64_t nanoseconds) {
    struct timespec length = to_timespec(nanoseconds);
    SYS(SYS_nanosleep, &length);
}

// The finaliser of SplitMix64.
static inline uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL;
    return value ^ (value >> 31);
}

static inline uint64_t next_random(uint64_t *state) {
    return scramble(*state += 0x9E3779B97F4A7C15ULL);
}

// For the little state that threads without the turn also touch.
static inline void latch_take(bool *latch) {
    while (__atomic_exchange_n(latch, true, __ATOMIC_ACQUIRE)) SYS(SYS_sched_yield);
}

static inline void latch_drop(bool *latch) { __atomic_store_n(latch, false, __ATOMIC_RELEASE); }

static inline void fill_bytes(void *to, uint8_t byte, size_t length) {
    if (length > 32) {
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(length) : "a"(byte) : "memory");
        return;
    }
    for (size_t i = 0; i < length; i++) ((volatile uint8_t *)to)[i] = byte;
}
