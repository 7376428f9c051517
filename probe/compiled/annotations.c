// What programs tell ThreadSanitizer: <sanitizer/tsan_interface.h> and the dynamic annotations.
// Arguments after the last one that matters are left undeclared.
#include "core/access.h"
#include "core/benign.h"
#include "core/record.h"
#include "core/turn.h"

// Flags of the __tsan_mutex calls.
enum { MUTEX_READ_LOCK = 1 << 3, MUTEX_TRY_FAILED = 1 << 5 };

static __thread void *current_fiber;
static __thread char own_fiber;
static uintptr_t tokens_given;

static void note(enum event_kind kind, const volatile void *object, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    if (kind == STEP_LOCK || kind == STEP_READ_LOCK) thread->locks_held++;
    if (kind == STEP_UNLOCK && thread->locks_held) thread->locks_held--;
    record_aside(thread, kind, object, pc);
    probe_leave(thread);
}

static void ignore(int reads, int writes) {
    if (!self) return;
    self->ignoring_reads += reads;
    self->ignoring_writes += writes;
}

static void excuse(const volatile void *address, size_t size) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    benign_add((uintptr_t)address, size);
    probe_leave(thread);
}

static void *new_token(void) {
    return (void *)__atomic_add_fetch(&tokens_given, 8, __ATOMIC_RELAXED);
}

#define ORDERING(name)                                                                             \
    EXPORT void name(const char *file, int line, const volatile void *object) {                    \
        (void)file, (void)line;                                                                    \
        note(STEP_SYNC, object, CALLER);                                                           \
    }
#define IGNORING(name, reads, writes)                                                              \
    EXPORT void name(void) { ignore(reads, writes); }
#define EXCUSING(name)                                                                             \
    EXPORT void name(const char *file, int line, const volatile void *address, size_t size) {      \
        (void)file, (void)line;                                                                    \
        excuse(address, size);                                                                     \
    }
#define UNNEEDED(name)                                                                             \
    EXPORT void name(void) {}

EXPORT void __tsan_acquire(void *object) { note(STEP_SYNC, object, CALLER); }
EXPORT void __tsan_release(void *object) { note(STEP_SYNC, object, CALLER); }
ORDERING(AnnotateHappensBefore)
ORDERING(AnnotateHappensAfter)
ORDERING(WTFAnnotateHappensBefore)
ORDERING(WTFAnnotateHappensAfter)
ORDERING(AnnotateCondVarSignal)
ORDERING(AnnotateCondVarSignalAll)
ORDERING(AnnotateCondVarWait)
ORDERING(AnnotatePCQGet)
ORDERING(AnnotatePCQPut)

IGNORING(AnnotateIgnoreReadsBegin, 1, 0)
IGNORING(AnnotateIgnoreReadsEnd, -1, 0)
IGNORING(AnnotateIgnoreWritesBegin, 0, 1)
IGNORING(AnnotateIgnoreWritesEnd, 0, -1)
IGNORING(__tsan_ignore_thread_begin, 1, 1)
IGNORING(__tsan_ignore_thread_end, -1, -1)

EXCUSING(AnnotateBenignRaceSized)
EXCUSING(WTFAnnotateBenignRaceSized)

EXPORT void AnnotateBenignRace(const char *file, int line, const volatile void *address) {
    AnnotateBenignRaceSized(file, line, address, 1);
}

EXPORT void AnnotateRWLockAcquired(const char *file, int line, void *lock, long for_writing) {
    (void)file, (void)line;
    note(for_writing ? STEP_LOCK : STEP_READ_LOCK, lock, CALLER);
}

EXPORT void AnnotateRWLockReleased(const char *file, int line, void *lock) {
    (void)file, (void)line;
    note(STEP_UNLOCK, lock, CALLER);
}

// A lock's own code, between each pair of these calls, is not searched for races.
IGNORING(__tsan_mutex_pre_lock, 1, 1)
IGNORING(__tsan_mutex_post_unlock, -1, -1)
IGNORING(__tsan_mutex_pre_signal, 1, 1)
IGNORING(__tsan_mutex_post_signal, -1, -1)
IGNORING(__tsan_mutex_pre_divert, -1, -1)
IGNORING(__tsan_mutex_post_divert, 1, 1)

EXPORT void __tsan_mutex_post_lock(void *lock, unsigned flags) {
    ignore(-1, -1);
    if (flags & MUTEX_TRY_FAILED) return;
    note(flags & MUTEX_READ_LOCK ? STEP_READ_LOCK : STEP_LOCK, lock, CALLER);
}

EXPORT int __tsan_mutex_pre_unlock(void *lock) {
    note(STEP_UNLOCK, lock, CALLER);
    ignore(1, 1);
    return 1;
}

EXPORT void __tsan_external_read(void *object) { access_range(object, 1, STEP_READ, CALLER); }
EXPORT void __tsan_external_write(void *object) { access_range(object, 1, STEP_WRITE, CALLER); }
EXPORT void *__tsan_external_register_tag(void) { return new_token(); }

// Fibers of one thread never run at once, so they need only tokens, and order one another.
EXPORT void *__tsan_create_fiber(void) { return new_token(); }
EXPORT void *__tsan_get_current_fiber(void) { return current_fiber ? current_fiber : &own_fiber; }

EXPORT void __tsan_switch_to_fiber(void *fiber) {
    note(STEP_SYNC, __tsan_get_current_fiber(), CALLER);
    note(STEP_SYNC, fiber, CALLER);
    current_fiber = fiber;
}

EXPORT int RunningOnValgrind(void) { return 0; }
EXPORT double ValgrindSlowdown(void) { return 1; }
EXPORT const char *ThreadSanitizerQuery(void) { return "0"; }

UNNEEDED(__tsan_mutex_create)
UNNEEDED(__tsan_mutex_destroy)
UNNEEDED(__tsan_destroy_fiber)
UNNEEDED(__tsan_set_fiber_name)
UNNEEDED(__tsan_external_register_header)
UNNEEDED(__tsan_external_assign_tag)
UNNEEDED(__tsan_flush_memory)
UNNEEDED(AnnotateRWLockCreate)
UNNEEDED(AnnotateRWLockCreateStatic)
UNNEEDED(AnnotateRWLockDestroy)
UNNEEDED(AnnotateBarrierInit)
UNNEEDED(AnnotateBarrierWaitBefore)
UNNEEDED(AnnotateBarrierWaitAfter)
UNNEEDED(AnnotateBarrierDestroy)
UNNEEDED(AnnotateMutexIsNotPHB)
UNNEEDED(AnnotateMutexIsUsedAsCondVar)
UNNEEDED(AnnotatePCQCreate)
UNNEEDED(AnnotatePCQDestroy)
UNNEEDED(AnnotateTraceMemory)
UNNEEDED(AnnotateFlushState)
UNNEEDED(AnnotateNewMemory)
UNNEEDED(AnnotateNoOp)
UNNEEDED(AnnotateExpectRace)
UNNEEDED(AnnotateFlushExpectedRaces)
UNNEEDED(AnnotateEnableRaceDetection)
UNNEEDED(AnnotateIgnoreSyncBegin)
UNNEEDED(AnnotateIgnoreSyncEnd)
UNNEEDED(AnnotatePublishMemoryRange)
UNNEEDED(AnnotateUnpublishMemoryRange)
UNNEEDED(AnnotateThreadName)
UNNEEDED(AnnotateMemoryIsInitialized)
UNNEEDED(AnnotateMemoryIsUninitialized)
