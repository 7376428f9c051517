#include "sched/rare_states.h"

#include "sched/replay.h"
#include "state/memory.h"

// Entries that collide only make a state seem new, or known.
enum { THREADS_TOLD_APART = 16 };
enum { WORDS = 512, LOOKS = 512, MOST_WRITES_TOLD = 2, LAST_SWITCH_POINT = 1 << 14 };

bool seeks_rare_states;

static struct word {
    uintptr_t writer;
    uint64_t writes;
} words[WORDS];

static struct look {
    uint64_t value;
    uint64_t writes;
} looks[LOOKS];

// What each thread read last, if its step before this one was a read.
static struct last_read {
    struct step step;
    uint64_t value;
} last_reads[THREADS_TOLD_APART];

// 0 if it is still true; else 1 or 2, by whether it was zero.
static uint64_t staleness_of_last_read(const struct thread *thread, uint64_t value, bool writes) {
    struct last_read *last = &last_reads[thread->index % THREADS_TOLD_APART];
    bool is_stale = last->step.size && memory_peek(thread, &last->step) != last->value;
    uint64_t staleness = is_stale ? 1 + (last->value != 0) : 0;
    *last = writes ? (struct last_read){0} : (struct last_read){thread->step, value};
    return staleness;
}

void rare_states_note(const struct thread *thread) {
    const struct step *step = &thread->step;
    if (live_count < 2 || !step->address || channel->tally.switch_points > LAST_SWITCH_POINT)
        return;
    uint64_t value = step_is_access(step) ? memory_peek(thread, step) : 0;
    bool writes = !step_only_reads(step) &&
                  (value == UNKNOWN_VALUE || step_true_kind(step) != STEP_ATOMIC_READ);
    struct word *word = &words[scramble(step->address) % WORDS];
    struct look *look = &looks[scramble(step->address + thread->name) % LOOKS];
    uint64_t writes_since = word->writes - look->writes;
    uint64_t staleness = staleness_of_last_read(thread, value, writes);
    uint64_t traits = MIN(writes_since, MOST_WRITES_TOLD) << 5 | staleness << 3 |
                      (uint64_t)(value == look->value) << 2 | (uint64_t)!value << 1 | writes;
    uint32_t state = scramble(scramble(step->pc << 8 | traits) + word->writer) % STATES;
    if (writes) *word = (struct word){step->pc, word->writes + 1};
    *look = (struct look){value, word->writes};
    // A compare-and-swap after a stale read is an ABA fault if it succeeds, and near one if not.
    bool is_suspect = step->expected && writes_since && staleness;
    uint8_t *visits = &channel->state_visits[state];
    if (replay_is_playing() || (*visits == VISITS_OF_A_COMMON_STATE && !is_suspect)) return;
    *visits += *visits < VISITS_OF_A_COMMON_STATE;
    channel_emit((struct event){.kind = EVENT_RARE_STATE,
                                .nth = state,
                                .address = *visits,
                                .size = is_suspect ? 1 + writes : 0,
                                .value = channel->tally.switch_points});
}
