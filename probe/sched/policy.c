#include "sched/policy.h"

#include "base/real.h"
#include "ipc/invariants.h"

#include <string.h>

// Drawn priorities lie between these. Lowered ones count down from the first, raised ones up from
// the second.
#define LEAST_DRAWN (1ULL << 62)
#define BEYOND_DRAWN (1ULL << 63)

// The linker gathers the policies.
extern const struct policy __start_policies[] __attribute__((visibility("hidden")));
extern const struct policy __stop_policies[] __attribute__((visibility("hidden")));

const struct policy *policy;

static uint64_t random_state, lowest_priority = LEAST_DRAWN, highest_priority = BEYOND_DRAWN;

void policy_start(void) {
    policy = __start_policies;
    while (policy + 1 < __stop_policies && REAL(strcmp)(policy->name, channel->plan.policy) != 0)
        policy++;
    INVARIANT(REAL(strcmp)(policy->name, channel->plan.policy) == 0);
    random_state = scramble(channel->plan.seed);
    if (policy->start) policy->start();
}

bool policy_is_in_window(uint64_t nth) {
    return nth - channel->plan.window_start <= channel->plan.window_length;
}

bool policy_preempts_at(uint64_t nth, bool others_changed) {
    return policy_is_in_window(nth) &&
           (!policy->preempts_at || policy->preempts_at(nth, others_changed));
}

uint64_t policy_random(void) { return next_random(&random_state); }

void priority_draw(struct thread *thread) { thread->priority = policy_random() >> 1 | LEAST_DRAWN; }

void priority_lower(struct thread *thread) { thread->priority = --lowest_priority; }

void priority_raise(struct thread *thread) { thread->priority = ++highest_priority; }

struct thread *priority_highest(struct candidates candidates) {
    struct thread *best = candidates.threads[0];
    for (uint32_t i = 1; i < candidates.count; i++)
        if (candidates.threads[i]->priority > best->priority) best = candidates.threads[i];
    return best;
}

// Two descriptors may be the ends of one pipe.
static bool conflict(const struct step *a, const struct step *b) {
    if (step_is_on_descriptor(a) && step_is_on_descriptor(b)) return true;
    return a->address && steps_overlap(a, b) && !(step_only_reads(a) && step_only_reads(b));
}

void priority_redraw_conflicting(struct candidates candidates, const struct thread *chosen) {
    for (uint32_t i = 0; i < candidates.count; i++) {
        struct thread *other = candidates.threads[i];
        if (other != chosen && conflict(&other->step, &chosen->step)) priority_draw(other);
    }
}
