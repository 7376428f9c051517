#include "sched/spin.h"

#include "sched/points.h"
#include "state/memory.h"
#include "state/modules.h"

enum {
    LAPS_TO_SUSPECT = 3,
    EXTRA_LAPS = 128,
    // Switch points on one lap, beyond which another step is taken as the loop's head.
    MAX_OTHER_STEPS = 24,
    LOOPS_TO_YIELD = 6,
    LOOPS_WORTH_A_CHECK = 2048,
    // The lap that was under way, and one that could see what the others did.
    LAPS_WATCHED = 2,
    // Of the clock; enough for the laps that must be seen.
    EARLIEST_CHECK = 1000,
    // Its loop may be work in registers, so this is worth a few switches.
    CHECK_OF_A_SPINNER = 16000,
    CHECK_SHRINKS_BY = 32,
};

uint64_t spin_round = 1;

void spin_note_progress(void) { spin_round++; }

void spin_reset(struct thread *thread) {
    struct spin *spin = &thread->spin;
    spin->laps = spin->round = spin->loops = spin->loops_when_watched = spin->laps_watched = 0;
}

bool spin_is_spinning(const struct thread *thread) { return thread->spin.laps >= LAPS_TO_SUSPECT; }

bool spin_is_blocked(const struct thread *thread) { return thread->spin.round == spin_round; }

bool spin_is_looping(const struct thread *thread) {
    return thread->spin.loops >= LOOPS_TO_YIELD || spin_is_spinning(thread);
}

// Laps through a watched site are dear, and are all seen. A long slice is meant to leave loops
// whole.
bool spin_has_looped_long(const struct thread *thread) {
    const struct spin *spin = &thread->spin;
    return spin->is_bare_hook && spin->loops >= spin->loops_when_watched + LOOPS_WORTH_A_CHECK &&
           channel->plan.slice <= USUAL_SLICE;
}

static uint64_t learned_check(const struct spin *spin) {
    return spin->first_check ? spin->first_check : NEVER;
}

uint64_t spin_first_check(const struct thread *thread) {
    return MIN(learned_check(&thread->spin), spin_is_spinning(thread) ? CHECK_OF_A_SPINNER : NEVER);
}

static void check_later(struct spin *spin) {
    spin->first_check = 2 * spin->first_check < channel->plan.slice ? 2 * spin->first_check : 0;
}

void spin_watch_return(struct thread *thread) {
    struct spin *spin = &thread->spin;
    spin->loops_when_watched = spin->loops;
    spin->laps_watched = spin_is_looping(thread) ? LAPS_WATCHED : 0;
    if (!spin->laps_watched) check_later(spin);
}

// A loop that waits must keep a hook.
static void report_loop_head(const struct spin *spin) {
    if (channel->plan.recording == RECORD_DISTINCT && spin->is_bare_hook)
        channel_emit((struct event){.kind = EVENT_SPINNING_SITE, .address = site_of(spin->pc)});
}

static void leave_loop(struct thread *thread) {
    struct spin *spin = &thread->spin;
    if (spin->laps_watched) {
        uint64_t look = MIN(learned_check(spin), channel->plan.slice);
        spin->first_check = MAX(look / CHECK_SHRINKS_BY, EARLIEST_CHECK);
        report_loop_head(spin);
    }
    spin_reset(thread);
}

static bool has_written(const struct thread *thread) {
    return thread->last_write && !on_stack_of(thread, thread->last_write);
}

// A loop touches the same addresses on each lap, so their sum repeats. It spins if it also finds
// the same value at its head, and changes nothing outside its own stack.
static void end_lap(struct thread *thread, uint64_t value) {
    struct spin *spin = &thread->spin;
    uint64_t lap_sum = thread->address_sum - spin->address_sum;
    if (lap_sum != spin->lap_sum) {
        spin->lap_sum = lap_sum;
        return leave_loop(thread);
    }
    spin->loops++;
    if (spin->laps_watched == 1) check_later(spin);
    spin->laps_watched -= spin->laps_watched > 0;
    if (!has_written(thread) && value == spin->value) {
        spin->laps++;
    } else {
        spin->laps = spin->round = 0;
    }
}

static bool is_at_loop_head(const struct spin *spin, const struct step *step) {
    return step->pc == spin->pc && step->address == spin->address;
}

bool spin_passes_over(struct thread *thread, const struct step *step) {
    struct spin *spin = &thread->spin;
    if (is_at_loop_head(spin, step) || !spin->pc || spin->other_steps == MAX_OTHER_STEPS)
        return false;
    spin->other_steps++;
    return true;
}

bool spin_observe(struct thread *thread, const struct step *step) {
    struct spin *spin = &thread->spin;
    if (spin_passes_over(thread, step)) return false;
    uint64_t value = step_is_access(step) ? memory_peek(thread, step) : 0;
    if (is_at_loop_head(spin, step)) {
        end_lap(thread, value);
    } else {
        leave_loop(thread);
    }
    spin->pc = step->pc;
    spin->address = step->address;
    spin->is_bare_hook = step->is_bare_hook;
    spin->value = value;
    spin->address_sum = thread->address_sum;
    spin->other_steps = 0;
    thread->last_write = 0;

    if (spin->laps < LAPS_TO_SUSPECT) return false;
    if (spin->laps == LAPS_TO_SUSPECT) {
        report_loop_head(spin);
        spin->laps_allowed = 0;
        spin_note_progress();
    }
    if (spin->laps < spin->laps_allowed) return false;
    spin->round = spin_round;
    return true;
}

bool spin_passes_over_work(struct thread *thread, const struct step *step) {
    const struct spin *spin = &thread->spin;
    if (spin_passes_over(thread, step)) return true;
    if (is_at_loop_head(spin, step) && !has_written(thread) &&
        thread->address_sum - spin->address_sum == spin->lap_sum)
        return false;
    return !spin_observe(thread, step);
}

static bool may_have_extra_laps(struct thread *thread) {
    return thread->state == THREAD_READY && spin_is_blocked(thread) && !points_hold(thread);
}

static struct thread *grant_extra_laps(struct thread *thread) {
    thread->spin.laps_allowed = thread->spin.laps + EXTRA_LAPS;
    thread->spin.confirmed_round = spin_round;
    return thread;
}

struct thread *spin_unconfirmed(void) {
    EACH_LIVE(thread) {
        if (may_have_extra_laps(thread) && thread->spin.confirmed_round != spin_round)
            return grant_extra_laps(thread);
    }
    return NULL;
}

struct thread *spin_next_after(const struct thread *last) {
    struct thread *first = NULL;
    EACH_LIVE(thread) {
        if (!may_have_extra_laps(thread)) continue;
        if (thread->index > last->index) return grant_extra_laps(thread);
        if (!first) first = thread;
    }
    return first ? grant_extra_laps(first) : NULL;
}
