#include "core/spin.h"

#include "core/memory.h"
#include "core/modules.h"
#include "core/points.h"

enum {
    LAPS_TO_SUSPECT = 3,
    LAPS_A_LONG_GO = 128,
    // Switch points on one lap, beyond which another step is taken as the loop's mark.
    MAX_STRAYS = 24,
    LOOPS_TO_GIVE_WAY = 6,
    LOOPS_WORTH_A_LOOK = 2048,
    // The lap that was under way, and one that could see what the others did.
    LAPS_WATCHED = 2,
    // Of the clock; enough for the laps that must be seen.
    EARLIEST_LOOK = 1000,
    // Its loop may be work in registers, so this is worth a few switches.
    LOOK_AT_A_SPINNER = 16000,
    LOOK_SHRINKS_BY = 32,
};

static uint64_t round_number = 1;

void spin_note_progress(void) { round_number++; }

uint64_t spin_round(void) { return round_number; }

void spin_reset(struct thread *thread) {
    struct spin *spin = &thread->spin;
    spin->laps = spin->round = spin->loops = spin->loops_when_watched = spin->laps_watched = 0;
}

bool spin_is_spinning(const struct thread *thread) { return thread->spin.laps >= LAPS_TO_SUSPECT; }

bool spin_is_resting(const struct thread *thread) { return thread->spin.round == round_number; }

bool spin_is_looping(const struct thread *thread) {
    return thread->spin.loops >= LOOPS_TO_GIVE_WAY || spin_is_spinning(thread);
}

// Laps through a watched site are dear, and are all seen. A long slice is meant to leave loops
// whole.
bool spin_has_looped_long(const struct thread *thread) {
    const struct spin *spin = &thread->spin;
    return spin->is_bare_hook && spin->loops >= spin->loops_when_watched + LOOPS_WORTH_A_LOOK &&
           channel->plan.slice <= USUAL_SLICE;
}

static uint64_t learned_look(const struct spin *spin) {
    return spin->first_look ? spin->first_look : NEVER;
}

uint64_t spin_first_look(const struct thread *thread) {
    return MIN(learned_look(&thread->spin), spin_is_spinning(thread) ? LOOK_AT_A_SPINNER : NEVER);
}

static void look_later(struct spin *spin) {
    spin->first_look = 2 * spin->first_look < channel->plan.slice ? 2 * spin->first_look : 0;
}

void spin_watch_return(struct thread *thread) {
    struct spin *spin = &thread->spin;
    spin->loops_when_watched = spin->loops;
    spin->laps_watched = spin_is_looping(thread) ? LAPS_WATCHED : 0;
    if (!spin->laps_watched) look_later(spin);
}

// A loop that waits must keep a hook.
static void report_mark(const struct spin *spin) {
    if (channel->plan.recording == RECORD_DISTINCT && spin->is_bare_hook)
        channel_emit((struct event){.kind = EVENT_SPINNING_SITE, .address = site_of(spin->pc)});
}

static void leave_loop(struct thread *thread) {
    struct spin *spin = &thread->spin;
    if (spin->laps_watched) {
        uint64_t look = MIN(learned_look(spin), channel->plan.slice);
        spin->first_look = MAX(look / LOOK_SHRINKS_BY, EARLIEST_LOOK);
        report_mark(spin);
    }
    spin_reset(thread);
}

// A loop touches the same addresses on each lap; their sum is the trail. It spins if it also finds
// the same value at the mark, and changes nothing outside its own stack.
static void end_lap(struct thread *thread, uint64_t value) {
    struct spin *spin = &thread->spin;
    uint64_t lap_trail = thread->trail - spin->trail;
    bool wrote = thread->last_write && !on_stack_of(thread, thread->last_write);
    if (lap_trail != spin->lap_trail) {
        spin->lap_trail = lap_trail;
        return leave_loop(thread);
    }
    spin->loops++;
    if (spin->laps_watched == 1) look_later(spin);
    spin->laps_watched -= spin->laps_watched > 0;
    if (!wrote && value == spin->value) {
        spin->laps++;
    } else {
        spin->laps = spin->round = 0;
    }
}

static bool is_at_mark(const struct spin *spin, const struct step *step) {
    return step->pc == spin->pc && step->address == spin->address;
}

bool spin_passes_over(struct thread *thread, const struct step *step) {
    struct spin *spin = &thread->spin;
    if (is_at_mark(spin, step) || !spin->pc || spin->strays == MAX_STRAYS) return false;
    spin->strays++;
    return true;
}

bool spin_observe(struct thread *thread) {
    struct spin *spin = &thread->spin;
    const struct step *step = &thread->step;
    if (spin_passes_over(thread, step)) return false;
    uint64_t value = step_is_access(step) ? memory_peek(thread, step) : 0;
    if (is_at_mark(spin, step)) {
        end_lap(thread, value);
    } else {
        leave_loop(thread);
    }
    spin->pc = step->pc;
    spin->address = step->address;
    spin->is_bare_hook = step->is_bare_hook;
    spin->value = value;
    spin->trail = thread->trail;
    spin->strays = 0;
    thread->last_write = 0;

    if (spin->laps < LAPS_TO_SUSPECT) return false;
    if (spin->laps == LAPS_TO_SUSPECT) {
        report_mark(spin);
        spin->laps_allowed = 0;
        spin_note_progress();
    }
    if (spin->laps < spin->laps_allowed) return false;
    spin->round = round_number;
    return true;
}

static bool may_have_long_go(struct thread *thread) {
    return thread->state == THREAD_READY && spin_is_resting(thread) && !points_hold(thread);
}

static struct thread *grant_long_go(struct thread *thread) {
    thread->spin.laps_allowed = thread->spin.laps + LAPS_A_LONG_GO;
    thread->spin.confirmed_round = round_number;
    return thread;
}

struct thread *spin_unconfirmed(void) {
    EACH_LIVE(thread) {
        if (may_have_long_go(thread) && thread->spin.confirmed_round != round_number)
            return grant_long_go(thread);
    }
    return NULL;
}

struct thread *spin_next_after(const struct thread *last) {
    struct thread *first = NULL;
    EACH_LIVE(thread) {
        if (!may_have_long_go(thread)) continue;
        if (thread->index > last->index) return grant_long_go(thread);
        if (!first) first = thread;
    }
    return first ? grant_long_go(first) : NULL;
}
