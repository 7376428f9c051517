// Threads run in bursts, which end at a few sites that the seed picks. So a switch is as likely at
// a rare site as at a busy one, and many can fall at the same few places.
//
// A thread whose compare-and-swap has gone stale is left waiting until it would succeed again.
// Every ABA fault needs that, and a sampler seldom comes upon it.
#include "sched/policy.h"
#include "sched/rare_states.h"
#include "state/memory.h"

enum { COUNTERS = 256, THREADS_TOLD_APART = 64 };

static uint64_t gone_stale, last_awaited;

static void start(void) { seeks_rare_states = true; }

static bool draws_one_in(uint64_t count) { return policy_random() % count == 0; }

// A site that a burst has passed before is ever less likely to end it.
static bool ends_burst(const struct thread *thread) {
    static uint8_t passes[COUNTERS];
    static const struct thread *of_burst;
    if (thread != of_burst) fill_bytes(passes, 0, sizeof passes);
    of_burst = thread;
    uint64_t site = scramble(thread->step.pc + channel->plan.seed);
    uint8_t *passed = &passes[site / 16 % COUNTERS];
    *passed += *passed < UINT8_MAX;
    uint64_t rarity = thread->step.expected ? 2 : 1 + channel->plan.depth;
    return site % rarity == 0 && draws_one_in(2ULL * *passed * *passed);
}

static bool is_stale(const struct thread *thread) {
    return thread->is_pending && thread->step.expected &&
           memory_peek(thread, &thread->step) != UNKNOWN_VALUE &&
           step_true_kind(&thread->step) == STEP_ATOMIC_READ;
}

static struct thread *pick(struct candidates candidates) {
    struct thread *last = NULL, *other = NULL, *restored = NULL;
    uint32_t others = 0;
    uint64_t awaited = 0;
    for (uint32_t i = 0; i < candidates.count; i++) {
        struct thread *thread = candidates.threads[i];
        uint64_t bit = 1ULL << thread->index % THREADS_TOLD_APART;
        bool was_stale = gone_stale & bit;
        gone_stale &= ~bit;
        if (thread == candidates.last) {
            last = thread;
        } else if (is_stale(thread) && channel->plan.seed % 4) {
            gone_stale |= bit;
            awaited += scramble(memory_peek(thread, &thread->step) + bit);
        } else if (was_stale && draws_one_in(2)) {
            restored = thread;
        } else if (draws_one_in(++others)) {
            other = thread;
        }
    }
    // The word may come back by way of several threads.
    bool has_changed = awaited && awaited != last_awaited;
    last_awaited = awaited;
    if (restored) return restored;
    if (has_changed && other && draws_one_in(2)) return other;
    if (last && (!other || !(candidates.last_yields || ends_burst(last)))) return last;
    return other ? other : candidates.threads[policy_random() % MAX(candidates.count, 1U)];
}

DEFINE_POLICY(BURSTS, .start = start, .pick = pick);
