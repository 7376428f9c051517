#include "state/lock_owners.h"

#include "base/libc_layouts.h"

static struct left_behind {
    pid_t tid;
    uint32_t index;
} left_behind[MAX_LIVE_THREADS];
static uint32_t left_behind_count;

// Locks whose holders have ended. Beyond this many, a waiter is found only as a hang.
enum { MAX_ABANDONED = 256 };

static struct abandoned {
    struct held_lock held;
    pid_t tid;
} abandoned[MAX_ABANDONED];
static uint32_t abandoned_count;

bool owners_are_uncertain;

// Returns whether there was one.
static bool forget_abandoned(const volatile void *lock, bool keeps_shared) {
    uint32_t before = abandoned_count;
    for (uint32_t i = abandoned_count; i > 0; i--) {
        const struct held_lock *held = &abandoned[i - 1].held;
        if (held->lock == lock && !(keeps_shared && held->is_shared))
            abandoned[i - 1] = abandoned[--abandoned_count];
    }
    return abandoned_count != before;
}

void owners_acquire(struct thread *thread) {
    struct held_lock held = {(const void *)thread->step.address,
                             thread->step.kind == STEP_READ_LOCK};
    thread->locks_held++;
    if (thread->known_lock_count < MAX_LOCKS_KNOWN)
        thread->known_locks[thread->known_lock_count++] = held;
    // The memory is another lock's now.
    if (UNLIKELY(abandoned_count)) forget_abandoned(held.lock, held.is_shared);
}

static bool forget(struct thread *thread, const volatile void *lock) {
    for (uint32_t i = thread->known_lock_count; i > 0; i--) {
        if (thread->known_locks[i - 1].lock != lock) continue;
        thread->known_locks[i - 1] = thread->known_locks[--thread->known_lock_count];
        return true;
    }
    return false;
}

void owners_release(struct thread *thread, const volatile void *lock) {
    bool may_be_unlisted = thread->locks_held > thread->known_lock_count;
    thread->locks_held -= thread->locks_held > 0;
    if (forget(thread, lock) || may_be_unlisted) return;
    owners_are_uncertain |= forget_abandoned(lock, false);
    EACH_LIVE(other) owners_are_uncertain |= forget(other, lock);
}

bool owners_may_hold(const struct thread *thread, const volatile void *lock) {
    for (uint32_t i = 0; i < thread->known_lock_count; i++)
        if (thread->known_locks[i].lock == lock) return true;
    return thread->locks_held > thread->known_lock_count;
}

bool owners_note_end(const struct thread *thread) {
    for (uint32_t i = 0; i < thread->known_lock_count && abandoned_count < MAX_ABANDONED; i++)
        abandoned[abandoned_count++] = (struct abandoned){thread->known_locks[i], thread->tid};
    return thread->known_lock_count > 0;
}

// A mutex that was initialised again while it was held is no longer its holder's.
static bool keeps_out(const struct held_lock *held, pid_t holder, const struct thread *waiter) {
    const struct wait *wait = &waiter->wait;
    return held->lock == wait->object &&
           !(held->is_shared && waiter->step.kind == STEP_READ_LOCK) &&
           (!wait->mutex || mutex_owner(wait->mutex) == holder);
}

bool owners_keeps_out(const struct thread *holder, const struct thread *waiter) {
    if (waiter->step.kind == STEP_READ_LOCK && holder->wanted_to_write == waiter->wait.object)
        return true;
    for (uint32_t i = 0; i < holder->known_lock_count; i++)
        if (keeps_out(&holder->known_locks[i], holder->tid, waiter)) return true;
    return false;
}

bool owners_has_ended(const struct thread *waiter) {
    for (uint32_t i = 0; i < abandoned_count; i++)
        if (keeps_out(&abandoned[i].held, abandoned[i].tid, waiter)) return true;
    return false;
}

void owners_note_fork(void) {
    left_behind_count = 0;
    EACH_LIVE(thread)
    left_behind[left_behind_count++] = (struct left_behind){thread->tid, thread->index};
}

uint32_t owner_numbered(pid_t task) {
    EACH_LIVE(thread) if (thread->tid == task) return thread->index + 1;
    for (uint32_t i = 0; i < left_behind_count; i++)
        if (left_behind[i].tid == task) return left_behind[i].index + 1;
    return 0;
}
