#include "core/owners.h"

static struct left_behind {
    pid_t tid;
    uint32_t index;
} left_behind[MAX_LIVE_THREADS];
static uint32_t left_behind_count;

void owners_acquire(struct thread *thread) { thread->locks_held++; }

void owners_release(struct thread *thread, const volatile void *lock) {
    (void)lock;
    thread->locks_held -= thread->locks_held > 0;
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
