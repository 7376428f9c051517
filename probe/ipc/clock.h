// Virtual time, in nanoseconds since the run began.
#pragma once

#include "ipc/channel.h"

// What the program is charged. An access costs 1, about its real cost. The others are dearer than
// in life, so that a loop that waits for the clock ends after few turns.
enum { ATOMIC_TIME = 30, OPERATION_TIME = 500, CLOCK_READ_TIME = 1000 };

// So that a loop that creates threads and watches the clock ends too.
#define THREAD_TIME (100 * MICROSECOND)

ALWAYS_INLINE uint64_t clock_now(void) { return channel->tally.clock; }

ALWAYS_INLINE void clock_advance(uint64_t length) { channel->tally.clock += length; }

// Work measures what a run has cost, in accesses. Unlike the clock, it never jumps.
enum {
    WORK_OF_A_SWITCH_POINT = 62,
    WORK_OF_A_SWITCH = 1000,
    WORK_OF_A_HAND_OVER = 50000,
    WORK_OF_AN_INTERRUPT = 500000
};

ALWAYS_INLINE uint64_t work_done(void) {
    const struct tally *tally = &channel->tally;
    return tally->steps + tally->switch_points * WORK_OF_A_SWITCH_POINT + tally->other_work;
}

static inline uint64_t deadline_after(uint64_t length) {
    return length >= NEVER - clock_now() ? NEVER : clock_now() + length;
}

// What a clock showed when the run began; NEVER for clocks that stay real, such as CPU time.
static inline uint64_t clock_origin(clockid_t clock) {
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        return channel->plan.realtime_origin;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
        return channel->plan.monotonic_origin;
    default:
        return NEVER;
    }
}

static inline uint64_t deadline_at(clockid_t clock, const struct timespec *time) {
    uint64_t shown = time ? to_nanoseconds(*time) : NEVER, origin = clock_origin(clock);
    if (shown == NEVER) return NEVER;
    return shown > origin ? shown - origin : 0;
}

// The real time at which a deadline falls, for waits that the kernel keeps.
static inline struct timespec real_deadline(clockid_t clock, const struct timespec *time) {
    uint64_t deadline = deadline_at(clock, time);
    if (deadline == NEVER) return *time;
    return to_timespec(sys_clock(clock) + (deadline > clock_now() ? deadline - clock_now() : 0));
}

static inline bool is_valid_time(const struct timespec *time) {
    return time->tv_nsec >= 0 && (uint64_t)time->tv_nsec < SECOND;
}
