// syscall(), through which the C++ library and others reach futexes and the clock.
#include "core/memory.h"
#include "core/record.h"
#include "libc/waiting.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/random.h>
#include <unistd.h>

enum { ARGUMENT_COUNT = 6 };

static long call_kernel(long number, const long *a) {
    return sys6(number, a[0], a[1], a[2], a[3], a[4], a[5]);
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
    if (time && (!is_valid_time(time) || time->tv_sec < 0))
        return finish(thread, SYNC_OTHER, -EINVAL);
    if (LOAD(*word) != expected) return finish(thread, SYNC_OTHER, -EAGAIN);
    enum sync_role role = scheduler_choose_waking(thread);
    finish(thread, role, 0);
    if (role == SYNC_WAITS_IN_VAIN) return 0;
    struct wait wait = {.object = word,
                        .deadline = deadline_of(operation, time),
                        .is_ahead = role == SYNC_WAITS_AHEAD};
    wait.outside = !(operation & FUTEX_PRIVATE_FLAG) && memory_may_be_shared((uintptr_t)word);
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
    long woken = scheduler_wake((const void *)arguments[0], most);
    if (command == FUTEX_WAKE_OP) woken += scheduler_wake((const void *)arguments[4], INT_MAX);
    long result = call_kernel(SYS_futex, arguments);
    return result < 0 ? result : result + woken;
}

static long futex(const long *arguments, uintptr_t pc) {
    const uint32_t *word = (const uint32_t *)arguments[0];
    int operation = (int)arguments[1], command = operation & FUTEX_CMD_MASK;
    bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    bool wakes = command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET ||
                 command == FUTEX_WAKE_OP || command == FUTEX_REQUEUE ||
                 command == FUTEX_CMP_REQUEUE;
    struct thread *thread = waits || wakes ? probe_enter_adopting() : NULL;
    if (!thread) return call_kernel(SYS_futex, arguments);
    scheduler_operation(thread, STEP_SYNC, word, pc);
    long result = waits ? wait_on(thread, word, operation, (uint32_t)arguments[2],
                                  (const struct timespec *)arguments[3])
                        : wake(thread, command, arguments);
    probe_leave(thread);
    return result;
}

EXPORT long syscall(long number, ...) {
    long arguments[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++) arguments[i] = va_arg(list, long);
    va_end(list);
    if (controlled && number == SYS_getrandom)
        return getrandom((void *)arguments[0], arguments[1], arguments[2]);
    if (controlled && number == SYS_clock_gettime)
        return clock_gettime((clockid_t)arguments[0], (struct timespec *)arguments[1]);
    long result = number == SYS_futex ? futex(arguments, CALLER) : call_kernel(number, arguments);
    return result < 0 && result > -4096 ? fail_with((int)-result) : result;
}
