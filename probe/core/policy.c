// Calm: no preemption, and threads take turns in order of creation.
// Priority: PCT (Burckhardt et al., 2010). The highest priority runs, and at depth - 1 random
//   switch points the running thread drops below all others.
// Partial order: POS (Yuan et al., 2018). Each step draws a priority, and draws again when a step
//   that conflicts with it is taken.
// Walk: after SURW (Zhao et al., 2025). The next thread to pass a focus site is drawn in proportion
//   to its remaining passes, so all orders on that variable are equally likely.
//
// Preemption happens only inside the plan's window of switch points, which keeps long runs quick.
#include "core/policy.h"

enum { MAX_DEPTH = 16 };

// Drawn priorities lie between these. The lowered count down from one, the raised up from the
// other.
#define LEAST_DRAWN (1ULL << 62)
#define BEYOND_DRAWN (1ULL << 63)

static const struct plan *plan;
static uint64_t random_state, slice_state;
static uint64_t lowest_priority = LEAST_DRAWN, highest_priority = BEYOND_DRAWN;
static uint64_t change_points[MAX_DEPTH];

// The walk's next thread, by name, because it may not exist yet.
static uint64_t intended;
static uint64_t passes_left[MAX_WEIGHTS], total_passes_left;

static uint64_t draw_priority(void) { return next_random(&random_state) >> 1 | LEAST_DRAWN; }

static void draw_intended(void) {
    intended = 0;
    if (!total_passes_left) return;
    uint64_t lot = next_random(&random_state) % total_passes_left;
    size_t winner = 0;
    while (lot >= passes_left[winner]) lot -= passes_left[winner++];
    intended = channel->weights[winner].thread;
}

void policy_start(void) {
    plan = &channel->plan;
    random_state = scramble(plan->seed);
    slice_state = scramble(~plan->seed);
    for (uint64_t i = 1; i < MIN(plan->depth, MAX_DEPTH) && plan->window_length; i++)
        change_points[i] =
            plan->window_start + 1 + next_random(&random_state) % plan->window_length;
    for (size_t i = 0; i < plan->weight_count; i++)
        total_passes_left += passes_left[i] = channel->weights[i].weight;
    draw_intended();
}

void policy_welcome(struct thread *thread) { thread->priority = draw_priority(); }

void policy_lower(struct thread *thread) { thread->priority = --lowest_priority; }

void policy_raise(struct thread *thread) { thread->priority = ++highest_priority; }

// Slices vary, so that they do not always end at the same place in a loop.
uint64_t policy_slice(void) {
    return plan->slice + next_random(&slice_state) % (plan->slice / 4 + 1);
}

static bool in_window(uint64_t choice) {
    return choice - plan->window_start <= plan->window_length;
}

static bool is_change_point(uint64_t choice) {
    for (uint64_t i = 1; i < MIN(plan->depth, MAX_DEPTH); i++)
        if (change_points[i] == choice) return true;
    return false;
}

static bool ignores(uint64_t choice, bool others_changed) {
    if (plan->policy == POLICY_CALM || !in_window(choice)) return true;
    return plan->policy == POLICY_PRIORITY && !others_changed && !is_change_point(choice);
}

bool policy_ignores_next(bool others_changed) {
    return ignores(channel->tally.choices + 1, others_changed);
}

bool policy_wants_choice(struct thread *thread, bool others_changed) {
    if (ignores(channel->tally.choices, others_changed)) return false;
    if (plan->policy != POLICY_PRIORITY) {
        thread->priority = draw_priority();
    } else if (is_change_point(channel->tally.choices)) {
        policy_lower(thread);
    }
    return true;
}

static struct thread *next_in_line(struct thread **able, uint32_t count, const struct thread *last,
                                   bool last_yields) {
    for (uint32_t i = 0; i < count; i++)
        if (able[i]->index >= last->index + last_yields) return able[i];
    return able[0];
}

static bool at_focus(const struct thread *thread) {
    return thread->standing && (thread->step.watch_flags & WATCH_FOCUS);
}

static struct thread *highest(struct thread **able, uint32_t count, bool only_intended) {
    struct thread *best = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (only_intended && at_focus(able[i]) && able[i]->name != intended) continue;
        if (!best || able[i]->priority > best->priority) best = able[i];
    }
    return best;
}

static void count_pass(const struct thread *thread) {
    for (size_t i = 0; i < plan->weight_count; i++) {
        if (channel->weights[i].thread != thread->name || !passes_left[i]) continue;
        passes_left[i]--;
        total_passes_left--;
    }
    draw_intended();
}

static void redraw_rivals(struct thread **able, uint32_t count, const struct thread *chosen) {
    for (uint32_t i = 0; i < count; i++) {
        const struct step *step = &able[i]->step;
        if (able[i] != chosen && step->address && steps_overlap(step, &chosen->step) &&
            !(step_only_reads(step) && step_only_reads(&chosen->step)))
            able[i]->priority = draw_priority();
    }
}

struct thread *policy_pick(struct thread **able, uint32_t count, struct thread *last,
                           bool last_yields) {
    if (plan->policy == POLICY_CALM) return next_in_line(able, count, last, last_yields);
    if (plan->policy == POLICY_PRIORITY) return highest(able, count, false);

    struct thread *chosen =
        highest(able, count, intended && in_window(channel->tally.choices) && !last_yields);
    if (!chosen) chosen = highest(able, count, false);
    if (at_focus(chosen)) count_pass(chosen);
    redraw_rivals(able, count, chosen);
    return chosen;
}
