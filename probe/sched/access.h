// What every hook for a memory access does, whichever way the hook got into the program.
#pragma once

#include "state/heap.h"
#include "state/sites.h"
#include "state/thread.h"

// Returns when the thread may perform an access that has been counted.
void access_schedule(struct thread *thread, struct step step);

// Checks the thread's step against the heap and stack guards. It may also be one that uses a lock.
void access_guard(struct thread *thread);

// The whole of a plain access that has been counted.
void access_counted(struct step step);

// Whether it is the recorder that may pass over accesses, before access_passes_over is asked.
bool access_is_only_recorded(void);

// Deals with a counted plain access without entering the probe, where that comes to the same.
// Returns false if it needs access_counted after all.
bool access_passes_over(struct thread *thread, const struct step *step);

void access_slowly(uintptr_t address, size_t size, enum event_kind kind, uintptr_t pc,
                   bool is_volatile);

// An access of any length. It is one step, whatever its length.
void access_step(struct step step);
void access_range(const volatile void *address, size_t size, enum event_kind kind, uintptr_t pc);

// The read that belongs to the write just announced. The copy follows both, so no policy
// comes between them.
void access_copy_source(const void *address, size_t size, uintptr_t pc);

// The locks inside the C library that a signal handler may meet, besides those of streams.
enum library_lock {
    LIBRARY_LOCK_OF_HEAP,
    LIBRARY_LOCK_OF_TIME_ZONE,
    LIBRARY_LOCK_OF_RANDOM,
    LIBRARY_LOCK_OF_LOG
};

// The step of a call that takes one, and has no other.
void access_library_lock(enum library_lock lock, uintptr_t pc);

// The step of a call that takes memory, or the right to use it, away. The number of a module says
// that its code goes too.
void access_removal(struct step step, uint64_t module);

// Enters the probe and schedules an atomic access; null if the thread is not under control.
struct thread *access_enter_atomic(const volatile void *address, size_t size, enum event_kind kind,
                                   const void *expected, uintptr_t pc);

// These two bracket one that the hook itself makes. They enter the probe only where they must.
struct thread *access_begin_atomic(const volatile void *address, size_t size, enum event_kind kind,
                                   const void *expected, uintptr_t pc);
void access_end_atomic(struct thread *thread, bool wrote, bool changed, uint64_t value);

// An access of at most 8 bytes, within one aligned word.
ALWAYS_INLINE void access_word(uintptr_t address, size_t size, enum event_kind kind, uintptr_t pc,
                               bool is_volatile) {
    struct thread *thread = self;
    if (UNLIKELY(!thread)) return;
    thread->address_sum += address;
    if (kind == STEP_WRITE) thread->last_write = address;
    if (UNLIKELY(++thread->steps >= thread->limit || site_may_be_watched(pc) ||
                 heap_may_object(address, size)))
        access_slowly(address, size, kind, pc, is_volatile);
}
