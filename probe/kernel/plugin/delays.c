// In a short run any watched step may be delayed. In a long one nearly all such delays would be in
// vain, so they go to memory that another actor has just used with no common lock, once each at a
// random share of the sites.
#include "kernel/plugin/delays.h"

#include "kernel/plugin/holds.h"
#include "kernel/plugin/turns.h"

enum {
    LARGEST_GAP_OF_A_SHORT_RUN = 200,
    MOST_DELAYS = 48,
    SITES_FOR_EACH_DELAYED = 8,
    VISITS = 1 << 16
};
enum { DOUBLINGS_IN_A_SHORT_RUN = 7, DOUBLINGS_IN_A_LONG_RUN = 5 };

// The last actor at an address. Locks are bits of a hash.
struct visit {
    uint64_t address, locks;
    const struct actor *actor;
    uint32_t run;
    bool has_written, is_contended;
};
static struct visit visits[VISITS];
static uint32_t delay_count;

void delays_begin_run(void) { delay_count = 0; }

static bool is_contended(const struct actor *actor) {
    const struct step *step = &actor->step;
    uint64_t locks = 0;
    for (uint32_t i = 0; i < actor->lock_count; i++) {
        const struct step *lock = &actor->locks[i].acquisition;
        if (lock->kind == STEP_LOCK || step_is_read(step))
            locks |= 1ULL << scramble(lock->address) % 64;
    }
    struct visit *visit = &visits[scramble(step->address) % VISITS];
    if (visit->run != run_number || visit->address != step->address)
        *visit = (struct visit){step->address, locks, actor, run_number, false, false};
    bool is_conflict = visit->has_written || !step_is_read(step);
    if (visit->actor != actor) {
        visit->is_contended = is_conflict && !(visit->locks & locks);
        visit->has_written = false;
    }
    visit->actor = actor;
    visit->locks = locks;
    visit->has_written |= !step_is_read(step);
    return visit->is_contended;
}

void delays_consider(struct actor *actor) {
    channel->tally.switch_points++;
    uint64_t gap = channel->plan.delay_gap;
    if (!gap || delay_count == MOST_DELAYS) return;
    struct site *site = actor->step.site;
    // A draw depends on nothing that other actors do, so that it is the same in each run of a plan.
    uint64_t draw =
        scramble(scramble(channel->plan.seed + actor->name) + site->name + actor->step.nth);
    bool is_long = gap > LARGEST_GAP_OF_A_SHORT_RUN;
    bool is_drawn =
        is_long ? is_contended(actor) && actor->step.kind <= STEP_WRITE &&
                      site->delayed_in != run_number &&
                      scramble(site->name + channel->plan.seed) % SITES_FOR_EACH_DELAYED == 0
                : draw % gap == 0;
    if (!is_drawn) return;
    delay_count++;
    site->delayed_in = run_number;
    if (actor->takes_turns) return turns_give_up(actor, NULL);
    uint64_t doublings = is_long ? DOUBLINGS_IN_A_LONG_RUN : DOUBLINGS_IN_A_SHORT_RUN;
    uint64_t limit = MILLISECOND << scramble(draw) % doublings;
    // A restart would end the delay.
    actor->cpu->restart.return_address = 0;
    holds_wait(actor, (struct wait){.kind = WAIT_DELAY, .is_before_step = true}, limit);
}
