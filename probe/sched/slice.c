#include "sched/slice.h"

#include "ipc/clock.h"
#include "sched/spin.h"

// So many steps before a check take the slow path, which is enough to see a short loop.
enum { INSPECTED_STEPS = 128 };

static uint64_t start, next_check, end;
static bool is_given_up;

// Slices vary by a quarter, so that they do not always end at the same place in a loop.
static uint64_t draw_length(void) {
    static uint64_t random_state;
    if (!random_state) random_state = scramble(~channel->plan.seed);
    return channel->plan.slice + next_random(&random_state) % (channel->plan.slice / 4 + 1);
}

void slice_begin(const struct thread *thread) {
    start = clock_now();
    end = deadline_after(draw_length());
    next_check = MIN(end, deadline_after(spin_first_check(thread)));
    is_given_up = false;
}

void slice_give_up(void) {
    next_check = end = start;
    is_given_up = true;
}

uint64_t slice_inspection_time(void) { return next_check - MIN(next_check, INSPECTED_STEPS); }

bool slice_check_is_due(void) { return clock_now() >= next_check; }

void slice_note_switch_point(const struct thread *thread) {
    if (spin_has_looped_long(thread)) next_check = MIN(next_check, clock_now());
}

// Each check that finds no loop doubles the time to the next.
static bool check(const struct thread *thread) {
    if (clock_now() >= end || spin_is_looping(thread)) return true;
    next_check = MIN(end, deadline_after(clock_now() - start));
    return false;
}

bool slice_is_over(struct thread *thread, bool is_switch_point) {
    bool is_inspected = clock_now() >= slice_inspection_time();
    bool is_watched = thread->spin.laps_watched;
    bool is_spin_blocked =
        (is_switch_point || is_inspected || is_watched) && spin_observe(thread, &thread->step);
    if (is_watched && !thread->spin.loops)
        next_check = MIN(next_check, deadline_after(spin_first_check(thread)));
    if (!is_spin_blocked && !(slice_check_is_due() && check(thread))) return false;
    if (is_inspected && !is_given_up) spin_watch_return(thread);
    return true;
}
