// Initialising or destroying a lock, condition, semaphore or barrier writes all of it.
#include "base/real.h"
#include "detect/race_witness.h"
#include "detect/recorder.h"
#include "hooks/libc/barriers.h"
#include "hooks/libc/conditions.h"
#include "hooks/libc/waiting.h"

#include <semaphore.h>
#include <threads.h>

static bool is_step(void) { return self && !self->inside; }

static void renew(enum event_kind kind, const volatile void *object, size_t size, uintptr_t pc) {
    if (!is_step()) return;
    self->steps++;
    struct thread *thread = probe_enter();
    access_schedule(
        thread, (struct step){.pc = pc, .address = (uintptr_t)object, .size = size, .kind = kind});
    access_guard(thread);
    race_witness_check_waiters(thread);
    record_step(thread, UNKNOWN_VALUE);
    probe_leave(thread);
}

static void destroy_awaited(const void *object, size_t size,
                            void (*outwait)(struct thread *, const void *), uintptr_t pc) {
    if (!is_step()) return;
    renew(STEP_DESTROY, object, size, pc);
    struct thread *thread = probe_enter();
    outwait(thread, object);
    probe_leave(thread);
}

static bool is_busy(const pthread_mutex_t *mutex) {
    struct thread *thread = probe_enter();
    if (!thread) return false;
    bool result = is_used_with_condition(mutex) && !has_attribute(mutex, MUTEX_ROBUST);
    probe_leave(thread);
    return result;
}

#define RENEW(kind) renew(kind, object, sizeof *object, CALLER)

#define INITIALISER(kind)                                                                          \
    EXPORT int pthread_##kind##_init(pthread_##kind##_t *object,                                   \
                                     const pthread_##kind##attr_t *attributes) {                   \
        RENEW(STEP_INIT);                                                                          \
        return REAL(pthread_##kind##_init)(object, attributes);                                    \
    }

INITIALISER(mutex)
INITIALISER(cond)
INITIALISER(rwlock)

EXPORT int pthread_spin_init(pthread_spinlock_t *object, int is_shared) {
    RENEW(STEP_INIT);
    return REAL(pthread_spin_init)(object, is_shared);
}

EXPORT int pthread_barrier_init(pthread_barrier_t *object, const pthread_barrierattr_t *attributes,
                                unsigned count) {
    RENEW(STEP_INIT);
    return REAL(pthread_barrier_init)(object, attributes, count);
}

EXPORT int sem_init(sem_t *object, int is_shared, unsigned value) {
    RENEW(STEP_INIT);
    return REAL(sem_init)(object, is_shared, value);
}

EXPORT int mtx_init(mtx_t *object, int kind) {
    RENEW(STEP_INIT);
    return REAL(mtx_init)(object, kind);
}

EXPORT int cnd_init(cnd_t *object) {
    RENEW(STEP_INIT);
    return REAL(cnd_init)(object);
}

#define DESTROYER(prefix, type)                                                                    \
    EXPORT int prefix##_destroy(type##_t *object) {                                                \
        RENEW(STEP_DESTROY);                                                                       \
        return REAL(prefix##_destroy)(object);                                                     \
    }

DESTROYER(pthread_rwlock, pthread_rwlock)
DESTROYER(pthread_spin, pthread_spinlock)
DESTROYER(sem, sem)

EXPORT int pthread_mutex_destroy(pthread_mutex_t *object) {
    RENEW(STEP_DESTROY);
    return is_busy(object) ? EBUSY : REAL(pthread_mutex_destroy)(object);
}

EXPORT void mtx_destroy(mtx_t *object) {
    RENEW(STEP_DESTROY);
    if (!is_busy((pthread_mutex_t *)object)) REAL(mtx_destroy)(object);
}

EXPORT int pthread_barrier_destroy(pthread_barrier_t *barrier) {
    destroy_awaited(barrier, sizeof *barrier, outwait_round, CALLER);
    return REAL(pthread_barrier_destroy)(barrier);
}

EXPORT int pthread_cond_destroy(pthread_cond_t *condition) {
    destroy_awaited(condition, sizeof *condition, outwait_waiters, CALLER);
    return REAL(pthread_cond_destroy)(condition);
}

EXPORT void cnd_destroy(cnd_t *condition) {
    destroy_awaited(condition, sizeof *condition, outwait_waiters, CALLER);
    REAL(cnd_destroy)(condition);
}
