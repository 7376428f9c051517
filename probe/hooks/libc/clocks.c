// Reading the clock, sleeping and yielding, in virtual time.
#include "base/real.h"
#include "hooks/libc/daemon_handoff.h"
#include "hooks/libc/waiting.h"
#include "sched/signal_landing.h"

#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

// A read is a step, so that a loop that only watches the clock lets others run.
EXPORT int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!controlled || clock_origin(clock) == NEVER) {
        int result = REAL(clock_gettime)(clock, time);
        if (result == 0) daemon_handoff_shift(clock, time);
        return result;
    }
    struct thread *thread = probe_enter_adopting();
    if (thread) {
        // What it reads depends on the order of all steps.
        if (live_count > 1) channel_note_obstacle(OBSTACLE_ANY);
        clock_advance(CLOCK_READ_TIME);
        scheduler_instant(thread, STEP_YIELD, NULL, 0);
    }
    uint64_t now = clock_origin(clock) + clock_now();
    if (thread) probe_leave(thread);
    *time = to_timespec(now);
    return 0;
}

EXPORT int timespec_get(struct timespec *time, int base) {
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

EXPORT time_t time(time_t *result) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (result) *result = now.tv_sec;
    return now.tv_sec;
}

EXPORT int gettimeofday(struct timeval *time, void *zone) {
    // The header promises a time, but the kernel accepts none.
    struct timeval *volatile wanted = time;
    if (zone || !wanted) SYS(SYS_gettimeofday, NULL, zone);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (wanted) TIMESPEC_TO_TIMEVAL(time, &now);
    return 0;
}

// Returns 0 or an error number.
static int sleep_on(clockid_t clock, int flags, const struct timespec *time, struct timespec *left,
                    uintptr_t pc) {
    // The kernel cannot sleep on the coarse and the raw clocks.
    bool can_sleep = is_waiting_clock(clock) || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    bool is_modelled = controlled && can_sleep && time && is_valid_length(time);
    if (is_modelled) cancellation_point();
    struct thread *thread = is_modelled ? enter_for(STEP_YIELD, NULL, pc) : NULL;
    if (!thread) return REAL(clock_nanosleep)(clock, flags, time, left);
    scheduler_step_done(thread);
    // A signal that lands just before a sleep does not end it.
    if (has_signal_handlers) record_step(thread, 0);
    bool is_absolute = flags & TIMER_ABSTIME;
    struct wait wait = {.deadline = is_absolute ? deadline_at(clock, time)
                                                : deadline_after(to_nanoseconds(*time))};
    enum wait_result result = wait_block(thread, wait, WAIT_CANCELLABLE | WAIT_INTERRUPTIBLE);
    uint64_t rest = wait.deadline - MIN(wait.deadline, clock_now());
    leave_after(thread, result);
    if (result == WAIT_TIMED_OUT) return 0;
    if (left && !is_absolute) *left = to_timespec(rest);
    return EINTR;
}

static int sleep_for(const struct timespec *length, struct timespec *left, uintptr_t pc) {
    int error = sleep_on(CLOCK_MONOTONIC, 0, length, left, pc);
    return error ? fail_with(error) : 0;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *left) {
    return sleep_on(clock, flags, time, left, CALLER);
}

EXPORT int nanosleep(const struct timespec *length, struct timespec *left) {
    return sleep_for(length, left, CALLER);
}

EXPORT int usleep(useconds_t microseconds) {
    struct timespec length = to_timespec(microseconds * MICROSECOND);
    return sleep_for(&length, NULL, CALLER);
}

EXPORT unsigned sleep(unsigned seconds) {
    struct timespec length = {seconds, 0};
    return sleep_for(&length, &length, CALLER) < 0 ? (unsigned)length.tv_sec : 0;
}

EXPORT int pause(void) { return sleep_for(&(struct timespec){INT64_MAX, 0}, NULL, CALLER); }

EXPORT int sched_yield(void) {
    struct thread *thread = probe_enter_adopting();
    if (!thread) return REAL(sched_yield)();
    scheduler_yield(thread, CALLER);
    probe_leave(thread);
    return 0;
}

EXPORT int thrd_sleep(const struct timespec *length, struct timespec *left) {
    if (nanosleep(length, left) == 0) return 0;
    return errno == EINTR ? -1 : -2;
}

EXPORT void thrd_yield(void) { sched_yield(); }
