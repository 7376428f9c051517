#include "sched/footprints.h"

#include "state/heap.h"
#include "state/memory.h"

#include <semaphore.h>

// What has no address of its own: the numbers of threads, all that the kernel keeps, and for each
// size of block the ones that were freed last.
#define THREAD_NUMBERS (LIBRARY_LOCK_SPACE + 0x1000)
#define KERNEL_STATE (LIBRARY_LOCK_SPACE + 0x1001)
#define FREED_BLOCKS (LIBRARY_LOCK_SPACE + 0x2000)

static struct touch writing(uintptr_t address) {
    return (struct touch){address, 1, FOOTPRINT_WRITES};
}

static bool can_look_at(const struct step *step) {
    return heap_check(step->address, 1) == FAILURE_NONE && memory_is_mapped(step->address);
}

static struct touch of_access(const struct step *step) {
    struct touch touch = {step->address, MIN(step->size, INT32_MAX), 0};
    if (step->expected && can_look_at(step) && step_true_kind(step) == STEP_ATOMIC_READ) {
        touch.flags = FOOTPRINT_MAY_WRITE;
    } else if (!step_only_reads(step)) {
        touch.flags = FOOTPRINT_WRITES;
    }
    if (step->kind != STEP_ATOMIC_READ && step->kind != STEP_ATOMIC_WRITE)
        touch.flags |= FOOTPRINT_PLAIN;
    return touch;
}

// Null if no live thread holds the lock. The thread itself comes first.
static const struct held_lock *hold_of(uintptr_t lock, const struct thread *thread,
                                       const struct thread **holder) {
    const struct held_lock *found = NULL;
    EACH_LIVE(other) {
        for (uint32_t i = 0; i < other->known_lock_count; i++) {
            if ((uintptr_t)other->known_locks[i].lock != lock || (found && other != thread))
                continue;
            found = &other->known_locks[i];
            *holder = other;
        }
    }
    return found;
}

static struct footprint of_acquisition(const struct thread *thread, bool waits) {
    const struct step *step = &thread->step;
    const struct thread *holder = NULL;
    const struct held_lock *held = hold_of(step->address, thread, &holder);
    bool is_shared = step->kind == STEP_READ_LOCK;
    bool is_kept_out = held && holder != thread && !(is_shared && held->is_shared);
    bool is_taken = held && !held->is_shared;
    uint32_t flags = (waits ? FOOTPRINT_WAITS : FOOTPRINT_TRIES) | (is_taken ? FOOTPRINT_TAKEN : 0);
    if (!is_shared && !(is_kept_out && is_taken && !waits)) flags |= FOOTPRINT_WRITES;
    if (!is_shared && !held) flags |= FOOTPRINT_TAKES;
    return (struct footprint){{{step->address, step->size, flags}}, waits && is_kept_out};
}

static struct touch of_release(const struct thread *thread, uintptr_t lock) {
    const struct thread *holder = NULL;
    const struct held_lock *held = hold_of(lock, thread, &holder);
    bool is_shared = held && held->is_shared;
    return (struct touch){lock, OBJECT_WORD, FOOTPRINT_TAKEN | (is_shared ? 0 : FOOTPRINT_WRITES)};
}

static struct footprint of_semaphore(const struct step *step, bool waits) {
    int value = 1;
    if (can_look_at(step)) sem_getvalue((sem_t *)step->address, &value);
    uint32_t flags = FOOTPRINT_WRITES | (value > 0 ? 0 : FOOTPRINT_TAKEN) |
                     (waits ? FOOTPRINT_WAITS | FOOTPRINT_TAKES : 0);
    return (struct footprint){{{step->address, step->size, flags}}, waits && value <= 0};
}

static struct footprint of_join(const struct thread *thread, bool waits) {
    const struct thread *joined = thread_with_handle((pthread_t)thread->step.address);
    return (struct footprint){
        {{thread->step.address, 1, FOOTPRINT_WRITES | (waits ? FOOTPRINT_WAITS : 0)}},
        waits && joined && joined != thread};
}

static struct touch of_freed_blocks(size_t size, size_t alignment, bool writes) {
    return (struct touch){FREED_BLOCKS + heap_class_for(size, alignment), 1,
                          writes ? FOOTPRINT_WRITES : 0};
}

struct footprint footprint_of(const struct thread *thread, const struct step *earlier) {
    const struct step *step = &thread->step;
    struct intention intention = thread->intention;
    if ((uintptr_t)intention.object != step->address) intention = (struct intention){0};
    bool waits = intention.intent == INTENT_WAIT;
    struct footprint footprint = {0};
    struct touch *touches = footprint.touches;
    switch (step->kind) {
    case STEP_LOCK:
    case STEP_READ_LOCK:
        return of_acquisition(thread, waits);
    case STEP_JOIN:
        return of_join(thread, waits);
    case STEP_UNLOCK:
        touches[0] = of_release(thread, step->address);
        break;
    case STEP_SYNC:
        if (intention.intent) return of_semaphore(step, waits);
        touches[0] = (struct touch){step->address, OBJECT_WORD, FOOTPRINT_WRITES};
        if (intention.released) touches[1] = of_release(thread, (uintptr_t)intention.released);
        break;
    case STEP_CREATE:
        touches[0] = writing(THREAD_NUMBERS);
        break;
    case STEP_YIELD:
        if (intention.intent == INTENT_END)
            touches[0] = (struct touch){thread->handle, 1, FOOTPRINT_WRITES | FOOTPRINT_TAKEN};
        break;
    case STEP_ALLOCATE:
        touches[0] =
            of_freed_blocks(thread->intention.size, 0, heap_last_freed(thread->intention.size, 0));
        break;
    case STEP_EXIT:
    case STEP_RETURN:
        break;
    default:
        touches[0] = step_is_access(step) ? of_access(step) : writing(KERNEL_STATE);
        if (step->kind == STEP_FREE) touches[1] = of_freed_blocks(step->size, 0, true);
        if (step_is_on_descriptor(step)) touches[1] = writing(KERNEL_STATE);
    }
    if (earlier) touches[1] = of_access(earlier);
    return footprint;
}

bool footprints_conflict(const struct footprint *one, const struct footprint *other) {
    for (const struct touch *a = one->touches; a < one->touches + 2; a++)
        for (const struct touch *b = other->touches; b < other->touches + 2; b++)
            if (a->address < b->address + b->size && b->address < a->address + a->size && a->size &&
                b->size && ((a->flags | b->flags) & FOOTPRINT_WRITES))
                return true;
    return false;
}
