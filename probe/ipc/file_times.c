// The run is cut into ticks of the virtual clock, each with the real time at which it began. A file
// gets the start of the tick that its stamp lies in, much as the kernel gives it its last tick's.
#include "ipc/file_times.h"

#include "ipc/clock.h"

#define TICK (4 * MILLISECOND)

// Stamps from both sides of a skipped sleep can be told apart only if the kernel's clock has ticked
// between them. A program that looks at new files waits for that, a few times a run.
#define SHORTEST_SLEEP_TO_SHOW (10 * MILLISECOND)
enum { MOST_WAITS = 16, MAX_TICKS = 1 << 14 };

struct tick {
    uint64_t real, clock;
};

static struct tick ticks[MAX_TICKS];
static uint32_t tick_count, waits;
static uint64_t stalled_then;
static bool is_first_run;

void file_times_begin_run(void) {
    uint64_t real = sys_clock(CLOCK_REALTIME_COARSE);
    ticks[0] = (struct tick){real, clock_now()};
    tick_count = 1;
    is_first_run = !channel->learned.first_run_time;
    if (is_first_run) channel->learned.first_run_time = real;
}

static uint64_t await_kernel_tick(void) {
    // Since Linux 6.13 a stamp can be later than the coarse clock.
    uint64_t real = sys_clock(CLOCK_REALTIME);
    for (int naps = 0; naps < 40 && sys_clock(CLOCK_REALTIME_COARSE) < real; naps++)
        sys_sleep(MILLISECOND / 2);
    return real;
}

void file_times_follow_clock(void) {
    const struct tick *last = &ticks[tick_count - 1];
    uint64_t now = clock_now(), passed = now - last->clock;
    if (LIKELY(passed < TICK && now / SECOND == last->clock / SECOND)) return;
    uint64_t slept = passed - MIN(passed, channel->tally.stalled - stalled_then);
    stalled_then = channel->tally.stalled;
    bool must_show = slept >= SHORTEST_SLEEP_TO_SHOW && waits < MOST_WAITS &&
                     (is_first_run || channel->learned.reads_new_file_times);
    waits += must_show;
    uint64_t real = must_show ? await_kernel_tick() : sys_clock(CLOCK_REALTIME_COARSE);
    bool is_new = real > last->real && tick_count < MAX_TICKS;
    ticks[tick_count - !is_new] = (struct tick){is_new ? real : last->real, now};
    STORE(tick_count, tick_count + is_new);
}

static uint64_t clock_at(uint64_t stamp) {
    uint32_t low = 0, high = LOAD(tick_count);
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(ticks[middle].real <= stamp ? &low : &high) = middle;
    }
    return ticks[low].clock;
}

// A time that the program has set stays. Most of those are whole microseconds, or lie outside the
// run, but a time that equals that of the last change is the kernel's for sure.
static void translate(struct timespec *time, uint64_t changed) {
    uint64_t stamp = to_nanoseconds(*time), origin = clock_origin(CLOCK_REALTIME);
    bool is_of_run = stamp >= ticks[0].real;
    if (stamp < channel->learned.first_run_time || stamp > sys_clock(CLOCK_REALTIME) ||
        (stamp != changed && (!is_of_run || stamp % MICROSECOND == 0)))
        return;
    if (is_of_run) channel->learned.reads_new_file_times = true;
    *time = to_timespec(origin + (is_of_run ? clock_at(stamp) : 0));
}

void file_times_translate(struct timespec *accessed, struct timespec *modified,
                          struct timespec *changed, struct timespec *born) {
    if (!controlled) return;
    uint64_t last_change = to_nanoseconds(*changed);
    translate(accessed, last_change);
    translate(modified, last_change);
    translate(changed, last_change);
    if (born) translate(born, to_nanoseconds(*born));
}
