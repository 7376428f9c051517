// What programs tell ThreadSanitizer: <sanitizer/tsan_interface.h> and the dynamic annotations.
// Arguments after the last one that matters are left undeclared.
#include "detect/benign.h"
#include "detect/recorder.h"
#include "sched/access.h"
#include "sched/turn.h"

#include <unistd.h>

// Flags of the __tsan_mutex calls.
enum {
    MUTEX_READ_LOCK = 1 << 3,
    MUTEX_TRY_FAILED = 1 << 5,
    MUTEX_RECURSIVE_LOCK = 1 << 6,
    MUTEX_RECURSIVE_UNLOCK = 1 << 7,
};

// Of locks beyond these, a recursive unlock gives up one level.
enum { MOST_LEVELS = 64 };

struct fiber {
    uint32_t ignoring; // while another runs
};

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

static __thread struct fiber own_fiber, *current_fiber;
static __thread const void *levels[MOST_LEVELS];
static __thread uint32_t level_count;

static void note(enum event_kind kind, const volatile void *object, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    if (kind == STEP_LOCK || kind == STEP_READ_LOCK) thread->locks_held++;
    if (kind == STEP_UNLOCK && thread->locks_held) thread->locks_held--;
    record_aside(thread, kind, object, pc);
    probe_leave(thread);
}

// ThreadSanitizer has one count, so an annotation that names reads hides writes too.
static void ignore(int change) {
    if (self) self->ignore_depth = MAX((int)self->ignore_depth + change, 0);
}

static void lock_levels(const void *lock, int count, uintptr_t pc) {
    for (; count > 0; count--) {
        if (level_count < MOST_LEVELS) levels[level_count++] = lock;
        note(STEP_LOCK, lock, pc);
    }
}

// Returns how many it gave up.
static int unlock_levels(const void *lock, bool all, uintptr_t pc) {
    int count = 0;
    for (uint32_t at = level_count; at > 0 && (all || !count); at--) {
        if (levels[at - 1] != lock) continue;
        levels[at - 1] = levels[--level_count];
        count++;
    }
    count = MAX(count, 1);
    for (int i = 0; i < count; i++) note(STEP_UNLOCK, lock, pc);
    return count;
}

#define IGNORING(name, change)                                                                     \
    EXPORT void name(void) { ignore(change); }

EXPORT void __tsan_acquire(void *object) { note(STEP_SYNC, object, CALLER); }
EXPORT void __tsan_release(void *object) { note(STEP_SYNC, object, CALLER); }

EXPORT void AnnotateHappensBefore(UNUSED const char *file, UNUSED int line, const void *object) {
    note(STEP_SYNC, object, CALLER);
}

ALIAS(AnnotateHappensAfter, AnnotateHappensBefore);
ALIAS(WTFAnnotateHappensBefore, AnnotateHappensBefore);
ALIAS(WTFAnnotateHappensAfter, AnnotateHappensBefore);
ALIAS(AnnotateCondVarSignal, AnnotateHappensBefore);
ALIAS(AnnotateCondVarSignalAll, AnnotateHappensBefore);
ALIAS(AnnotateCondVarWait, AnnotateHappensBefore);
ALIAS(AnnotatePCQGet, AnnotateHappensBefore);
ALIAS(AnnotatePCQPut, AnnotateHappensBefore);

IGNORING(AnnotateIgnoreReadsBegin, 1)
IGNORING(AnnotateIgnoreReadsEnd, -1)
IGNORING(AnnotateIgnoreWritesBegin, 1)
IGNORING(AnnotateIgnoreWritesEnd, -1)
IGNORING(__tsan_ignore_thread_begin, 1)
IGNORING(__tsan_ignore_thread_end, -1)

EXPORT void AnnotateBenignRaceSized(UNUSED const char *file, UNUSED int line,
                                    const volatile void *address, size_t size) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    benign_add((uintptr_t)address, size);
    probe_leave(thread);
}

ALIAS(WTFAnnotateBenignRaceSized, AnnotateBenignRaceSized);

EXPORT void AnnotateBenignRace(const char *file, int line, const volatile void *address) {
    AnnotateBenignRaceSized(file, line, address, 1);
}

EXPORT void AnnotateRWLockAcquired(UNUSED const char *file, UNUSED int line, void *lock,
                                   long for_writing) {
    note(for_writing ? STEP_LOCK : STEP_READ_LOCK, lock, CALLER);
}

EXPORT void AnnotateRWLockReleased(UNUSED const char *file, UNUSED int line, void *lock) {
    note(STEP_UNLOCK, lock, CALLER);
}

// A lock's own code, between each pair of these calls, is not searched for races.
IGNORING(__tsan_mutex_pre_lock, 1)
IGNORING(__tsan_mutex_post_unlock, -1)
IGNORING(__tsan_mutex_pre_signal, 1)
IGNORING(__tsan_mutex_post_signal, -1)
IGNORING(__tsan_mutex_pre_divert, -1)
IGNORING(__tsan_mutex_post_divert, 1)

EXPORT void __tsan_mutex_post_lock(void *lock, unsigned flags, int recursion) {
    ignore(-1);
    if (flags & MUTEX_TRY_FAILED) return;
    if (flags & MUTEX_READ_LOCK) return note(STEP_READ_LOCK, lock, CALLER);
    lock_levels(lock, flags & MUTEX_RECURSIVE_LOCK ? recursion : 1, CALLER);
}

EXPORT int __tsan_mutex_pre_unlock(void *lock, unsigned flags) {
    int count = unlock_levels(lock, flags & MUTEX_RECURSIVE_UNLOCK, CALLER);
    ignore(1);
    return flags & MUTEX_READ_LOCK ? 0 : count;
}

// A virtual machine's monitors and volatile fields.
EXPORT void __tsan_java_mutex_lock(void *lock) { lock_levels(lock, 1, CALLER); }
EXPORT void __tsan_java_mutex_unlock(void *lock) { unlock_levels(lock, false, CALLER); }
EXPORT void __tsan_java_mutex_lock_rec(void *lock, int count) { lock_levels(lock, count, CALLER); }
EXPORT int __tsan_java_mutex_unlock_rec(void *lock) { return unlock_levels(lock, true, CALLER); }
EXPORT void __tsan_java_mutex_read_lock(void *lock) { note(STEP_READ_LOCK, lock, CALLER); }
EXPORT void __tsan_java_mutex_read_unlock(void *lock) { note(STEP_UNLOCK, lock, CALLER); }
EXPORT void __tsan_java_acquire(void *object) { note(STEP_SYNC, object, CALLER); }
EXPORT void __tsan_java_release(void *object) { note(STEP_SYNC, object, CALLER); }
EXPORT void __tsan_java_release_store(void *object) { note(STEP_SYNC, object, CALLER); }

EXPORT void __tsan_external_read(void *object) { access_range(object, 1, STEP_READ, CALLER); }
EXPORT void __tsan_external_write(void *object) { access_range(object, 1, STEP_WRITE, CALLER); }

EXPORT void *__tsan_external_register_tag(void) {
    static uintptr_t last_tag;
    return (void *)__atomic_add_fetch(&last_tag, 8, __ATOMIC_RELAXED);
}

// Fibers of one thread never run at once, so they order one another.
EXPORT struct fiber *__tsan_create_fiber(void) { return __libc_calloc(1, sizeof(struct fiber)); }
EXPORT void __tsan_destroy_fiber(struct fiber *fiber) { __libc_free(fiber); }

EXPORT struct fiber *__tsan_get_current_fiber(void) {
    return current_fiber ? current_fiber : &own_fiber;
}

EXPORT void __tsan_switch_to_fiber(struct fiber *fiber) {
    struct fiber *last = __tsan_get_current_fiber();
    note(STEP_SYNC, last, CALLER);
    note(STEP_SYNC, fiber, CALLER);
    current_fiber = fiber;
    if (!self) return;
    last->ignoring = self->ignore_depth;
    ignore((int)fiber->ignoring - (int)last->ignoring);
}

// The count of threads is in the upper half, and that of all arrivals so far in the lower.
EXPORT void __tsan_testonly_barrier_init(uint64_t *barrier, uint32_t count) {
    STORE(*barrier, (uint64_t)count << 32);
}

EXPORT void __tsan_testonly_barrier_wait(uint64_t *barrier) {
    uint64_t before = __atomic_fetch_add(barrier, 1, __ATOMIC_SEQ_CST);
    uint32_t count = before >> 32, round = (uint32_t)before / count;
    while ((uint32_t)LOAD(*barrier) / count == round) usleep(100);
}

EXPORT size_t __tsan_testonly_shadow_stack_current_size(void) { return self ? self->depth : 0; }

EXPORT int RunningOnValgrind(void) { return 0; }
EXPORT double ValgrindSlowdown(void) { return 1; }
EXPORT const char *ThreadSanitizerQuery(void) { return "0"; }
