#include "hooks/libc/futexes.h"

#include "hooks/libc/waiting.h"
#include "sched/wake_ups.h"
#include "sched/weak_atomics.h"
#include "state/happens_before.h"
#include "state/memory.h"
#include "state/shared_memory.h"

#include <limits.h>

static long call_kernel(const long *a) {
    return sys6(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static uint64_t deadline_of(int operation, const struct timespec *time) {
    if (!time) return NEVER;
    if ((operation & FUTEX_CMD_MASK) == FUTEX_WAIT) return deadline_after(to_nanoseconds(*time));
    return deadline_at(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
}

static long finish(struct thread *thread, enum sync_role role, long result) {
    scheduler_step_done(thread);
    record_step(thread, role);
    return result;
}

static long wait_on(struct thread *thread, const uint32_t *word, int operation, uint32_t expected,
                    const struct timespec *time) {
    if (time && !is_valid_length(time)) return finish(thread, SYNC_OTHER, -EINVAL);
    if (LOAD(*word) != expected) return finish(thread, SYNC_OTHER, -EAGAIN);
    enum wake_up wake_up = choose_wake_up(thread);
    finish(thread, SYNC_AWAITS_WAKE_UP, 0);
    if (wake_up == WAKE_SPURIOUSLY) return 0;
    struct wait wait = {.object = word,
                        .deadline = deadline_of(operation, time),
                        .is_ahead = wake_up == WAKE_FIRST};
    wait.outside = !(operation & FUTEX_PRIVATE_FLAG) && memory_may_be_shared((uintptr_t)word);
    wait.needs_wake = is_anonymous(shared_object_at((uintptr_t)word));
    enum wait_result result =
        wait_to_retry(thread, wait, time ? WAIT_INTERRUPTIBLE : WAIT_RESTARTABLE);
    record_aside(thread, STEP_SYNC, word, thread->step.pc);
    if (result == WAIT_WOKEN) return 0;
    return result == WAIT_TIMED_OUT ? -ETIMEDOUT : -EINTR;
}

// A futex may wake early, so waking too many is right where the model is not exact.
static long wake(struct thread *thread, int command, const long *arguments) {
    int most = command == FUTEX_WAKE ? MAX((int)arguments[2], 1) : INT_MAX;
    finish(thread, most == 1 ? SYNC_WAKES_ONE : SYNC_WAKES, 0);
    long woken = wake_waiters((const void *)arguments[0], most);
    if (command == FUTEX_WAKE_OP) woken += wake_waiters((const void *)arguments[4], INT_MAX);
    long result = call_kernel(arguments);
    return result < 0 ? result : result + woken;
}

// The kernel says at once what is wrong with any other.
static bool is_valid_wait(const long *arguments) {
    int operation = (int)arguments[1], command = operation & FUTEX_CMD_MASK;
    if (!arguments[0] || arguments[0] % sizeof(uint32_t)) return false;
    if (command == FUTEX_WAIT) return !(operation & FUTEX_CLOCK_REALTIME);
    return command == FUTEX_WAIT_BITSET && (uint32_t)arguments[5];
}

long call_futex(const long *arguments, uintptr_t pc) {
    const uint32_t *word = (const uint32_t *)arguments[0];
    int operation = (int)arguments[1], command = operation & FUTEX_CMD_MASK;
    bool waits = is_valid_wait(arguments);
    bool wakes = command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET ||
                 command == FUTEX_WAKE_OP || command == FUTEX_REQUEUE ||
                 command == FUTEX_CMP_REQUEUE;
    struct thread *thread = waits || wakes ? probe_enter_adopting() : NULL;
    // The others are the kernel's own locks.
    if (!thread && self) self->ordering.marks |= MARK_BARRIER;
    if (!thread) return call_kernel(arguments);
    scheduler_operation(thread, STEP_SYNC, word, pc);
    if (follows_orders) weak_futex(thread);
    long result = waits ? wait_on(thread, word, operation, (uint32_t)arguments[2],
                                  (const struct timespec *)arguments[3])
                        : wake(thread, command, arguments);
    probe_leave(thread);
    return result;
}
