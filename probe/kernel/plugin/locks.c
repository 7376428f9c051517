#include "kernel/plugin/locks.h"

#include <string.h>

#include "kernel/plugin/record.h"

enum { LONGEST_CYCLE = 16 };

// The search needs these, to let the actor through a lock before another is held inside it.
static void note_passed(struct actor *actor, const struct step *acquisition) {
    uint32_t kept = 0;
    for (uint32_t i = actor->passed_count == MAX_LOCKS_PASSED; i < actor->passed_count; i++)
        if (actor->locks_passed[i].address != acquisition->address)
            actor->locks_passed[kept++] = actor->locks_passed[i];
    actor->locks_passed[kept] = *acquisition;
    actor->passed_count = kept + 1;
}

static void drop(struct actor *actor, struct held_lock *lock) {
    if (lock->is_reported) {
        LOCKED;
        record_bare_step(actor, STEP_UNLOCK, lock->acquisition.address);
    } else if (channel->plan.recording == RECORD_DISTINCT && lock->acquisition.site) {
        note_passed(actor, &lock->acquisition);
    }
    actor->lock_count--;
    memmove(lock, lock + 1, (actor->locks + actor->lock_count - lock) * sizeof *lock);
}

void locks_take(struct actor *actor, struct step acquisition) {
    if (actor->lock_count == MAX_LOCKS) drop(actor, actor->locks);
    actor->locks[actor->lock_count++] = (struct held_lock){acquisition, false};
}

void locks_release(struct actor *actor, uint64_t address) {
    for (uint32_t i = actor->lock_count; i > 0; i--)
        if (actor->locks[i - 1].acquisition.address == address)
            return drop(actor, &actor->locks[i - 1]);
}

void locks_release_all(struct actor *actor) {
    while (actor->lock_count) drop(actor, &actor->locks[actor->lock_count - 1]);
}

struct actor *locks_awaited_owner(const struct actor *actor) {
    const struct step *wanted = &actor->step;
    bool is_lock = wanted->kind == STEP_LOCK || wanted->kind == STEP_READ_LOCK;
    if (actor->progress != STEP_IS_CALL || !is_lock) return NULL;
    EACH_ACTOR(other) {
        for (uint32_t i = 0; i < other->lock_count; i++) {
            const struct step *held = &other->locks[i].acquisition;
            if (held->address == wanted->address &&
                (held->kind == STEP_LOCK || wanted->kind == STEP_LOCK))
                return other;
        }
    }
    return NULL;
}

bool locks_form_cycle(void) {
    EACH_ACTOR(actor) {
        const struct actor *owner = locks_awaited_owner(actor);
        for (int length = 1; owner && length <= LONGEST_CYCLE; length++) {
            if (owner == actor) return true;
            owner = locks_awaited_owner(owner);
        }
    }
    return false;
}
