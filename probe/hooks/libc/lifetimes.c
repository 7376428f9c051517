#include "hooks/libc/lifetimes.h"

#include "base/real.h"
#include "detect/failure.h"
#include "detect/race_witness.h"
#include "hooks/libc/waiting.h"
#include "sched/weak_memory.h"
#include "state/happens_before.h"

#include <semaphore.h>

static void renew(enum event_kind kind, const volatile void *object, size_t size, uintptr_t pc) {
    if (!is_in_program()) return;
    self->steps++;
    struct thread *thread = probe_enter();
    access_schedule(
        thread, (struct step){.pc = pc, .address = (uintptr_t)object, .size = size, .kind = kind});
    access_guard(thread);
    race_witness_check_waiters(thread);
    if (follows_orders) weak_memory_access(thread);
    record_step(thread, UNKNOWN_VALUE);
    probe_leave(thread);
}

struct thread *enter_to_destroy(const void *object, size_t size, uintptr_t pc) {
    renew(STEP_DESTROY, object, size, pc);
    return probe_enter();
}

// Returns false if glibc would refuse, since a thread has let go of it only to wait on a condition.
static bool may_destroy(const pthread_mutex_t *mutex, uintptr_t pc) {
    struct thread *thread = enter_to_destroy(mutex, sizeof(pthread_mutex_t), pc);
    if (!thread) return true;
    pid_t owner = mutex_owner(mutex);
    // The child of a fork may clear away what the parent's other threads held.
    bool is_held = false;
    EACH_LIVE(other) is_held |= owner && other->tid == owner;
    if (is_held && !thread->step.ignored) failure_note_misuse(thread, FAILURE_LOCKED_DESTROY);
    bool is_used = false;
    EACH_LIVE(other) is_used |= other->mutex_to_retake == mutex;
    bool result = !is_used || has_attribute(mutex, MUTEX_ROBUST);
    probe_leave(thread);
    return result;
}

EXPORT int pthread_mutex_destroy(pthread_mutex_t *mutex) {
    return may_destroy(mutex, CALLER) ? REAL(pthread_mutex_destroy)(mutex) : EBUSY;
}

EXPORT void mtx_destroy(mtx_t *mutex) {
    if (may_destroy((pthread_mutex_t *)mutex, CALLER)) REAL(mtx_destroy)(mutex);
}

#define RENEWING(kind, name, parameters, arguments)                                                \
    EXPORT int name parameters {                                                                   \
        renew(kind, object, sizeof *object, CALLER);                                               \
        return REAL(name) arguments;                                                               \
    }

RENEWING(STEP_INIT, pthread_mutex_init,
         (pthread_mutex_t * object, const pthread_mutexattr_t *attributes), (object, attributes))
RENEWING(STEP_INIT, pthread_cond_init,
         (pthread_cond_t * object, const pthread_condattr_t *attributes), (object, attributes))
RENEWING(STEP_INIT, pthread_rwlock_init,
         (pthread_rwlock_t * object, const pthread_rwlockattr_t *attributes), (object, attributes))
RENEWING(STEP_INIT, pthread_barrier_init,
         (pthread_barrier_t * object, const pthread_barrierattr_t *attributes, unsigned count),
         (object, attributes, count))
RENEWING(STEP_INIT, pthread_spin_init, (pthread_spinlock_t * object, int shared), (object, shared))
RENEWING(STEP_INIT, sem_init, (sem_t * object, int shared, unsigned value), (object, shared, value))
RENEWING(STEP_INIT, mtx_init, (mtx_t * object, int kind), (object, kind))
RENEWING(STEP_INIT, cnd_init, (cnd_t * object), (object))
RENEWING(STEP_DESTROY, pthread_rwlock_destroy, (pthread_rwlock_t * object), (object))
RENEWING(STEP_DESTROY, pthread_spin_destroy, (pthread_spinlock_t * object), (object))
RENEWING(STEP_DESTROY, sem_destroy, (sem_t * object), (object))
