#include "kernel/plugin/holds.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LOOK_INTERVAL (500 * MICROSECOND)
#define LONGEST_IN_REAL_TIME (8 * SECOND)

// Quiet looks after which a hold ends. A disk answers well within the larger number.
enum { LOOKS_OF_A_DELAY = 3, LOOKS_OF_A_HOLD = 20 };
enum { SPINS_OF_A_WAIT = 64, LIMITS_A_RUN = 4 };

uint32_t held_count;

static struct place {
    struct actor *actor;
    struct hold terms;
} places[GUEST_CPUS];
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t used_in_run, held_until;
static int main_thread;

static int open_state_of(int thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void holds_prepare(void) { main_thread = open_state_of(getpid()); }

void holds_begin_run(void) { used_in_run = 0; }

void holds_note_idle(struct cpu *cpu, bool is_idle) {
    if (!cpu->host_thread) cpu->host_thread = open_state_of(gettid());
    cpu->spins = 0;
    STORE(cpu->is_idle, is_idle);
}

// The CPU that it waits for may need the host's core.
void holds_note_pause(struct cpu *cpu) {
    if (++cpu->spins < SPINS_OF_A_WAIT) return;
    if (LOAD(held_count))
        sys_sleep(LOOK_INTERVAL / 2);
    else
        sched_yield();
}

// A thread that has been woken may wait long for a core.
static bool wants_to_run(int thread) {
    char text[128] = "";
    if (!thread || pread(thread, text, sizeof text - 1, 0) < 0) return false;
    const char *end_of_name = strrchr(text, ')');
    return end_of_name && end_of_name[1] && end_of_name[2] == 'R';
}

static bool is_met(const struct place *place) {
    return place->terms.is_met && place->terms.is_met(place->actor, place->terms.data);
}

bool holds_is_quiet(void) {
    EACH_CPU(cpu) {
        const struct place *place = &places[cpu - cpus];
        if (place->actor         ? is_met(place)
            : LOAD(cpu->is_idle) ? wants_to_run(cpu->host_thread)
                                 : LOAD(cpu->spins) < SPINS_OF_A_WAIT)
            return false;
    }
    return !wants_to_run(main_thread);
}

static bool is_first_to_end(const struct place *own) {
    for (const struct place *place = places; place < places + GUEST_CPUS; place++)
        if (place->actor && !own->terms.is_delay &&
            (place->terms.is_delay || place->terms.rank > own->terms.rank))
            return false;
    return true;
}

bool holds_see_sleeper(void) {
    EACH_ACTOR(actor) if (actor->is_sleeping && actor->is_workload) return true;
    return false;
}

uint64_t holds_progress(void) {
    uint64_t sum = 0;
    EACH_CPU(cpu) sum += LOAD(cpu->steps) + LOAD(cpu->system_calls);
    return sum;
}

static void wait_a_little(void) {
    struct timespec until = to_timespec(sys_clock(CLOCK_MONOTONIC) + LOOK_INTERVAL);
    pthread_cond_clockwait(&changed, &run_mutex, CLOCK_MONOTONIC, &until);
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    channel->tally.held += now - held_until;
    held_until = now;
}

static uint64_t used_by_others(void) {
    return sys_clock(CLOCK_PROCESS_CPUTIME_ID) - sys_clock(CLOCK_THREAD_CPUTIME_ID);
}

static bool sit(const struct place *place) {
    const struct hold *terms = &place->terms;
    uint64_t began = sys_clock(CLOCK_MONOTONIC), used_before = used_by_others(), used = 0;
    uint64_t seen = holds_progress();
    uint32_t looks = 0, run = run_number;
    while (!is_met(place) && run_is_on && run == run_number && used < terms->limit) {
        uint64_t last_look = held_until;
        wait_a_little();
        if (held_until - began > LONGEST_IN_REAL_TIME) break;
        used = MAX(used_by_others(), used_before) - used_before;
        if (holds_progress() != seen || !is_first_to_end(place)) looks = 0;
        seen = holds_progress();
        if (!holds_is_quiet() || ++looks < (terms->is_delay ? LOOKS_OF_A_DELAY : LOOKS_OF_A_HOLD))
            continue;
        if (terms->is_delay || !holds_see_sleeper() ||
            channel->tally.stalled >= channel->plan.patience)
            break;
        channel->tally.stalled += held_until - last_look;
    }
    used_in_run += used;
    return is_met(place);
}

bool hold(struct actor *actor, struct hold terms) {
    if (terms.is_met && terms.is_met(actor, terms.data)) return true;
    if (used_in_run > LIMITS_A_RUN * channel->plan.longest_hold) return false;
    struct place *place = &places[actor->cpu - cpus];
    *place = (struct place){actor, terms};
    if (!held_count++) held_until = sys_clock(CLOCK_MONOTONIC);
    holds_reconsider();
    bool was_met = sit(place);
    place->actor = NULL;
    held_count--;
    return was_met;
}

void holds_reconsider(void) { pthread_cond_broadcast(&changed); }

struct actor *pending_on(const struct cpu *cpu) {
    const struct place *place = &places[cpu - cpus];
    return place->terms.is_before_step ? place->actor : NULL;
}

bool holds_is_held(const struct actor *actor) {
    const struct place *place = &places[actor->cpu - cpus];
    return place->actor == actor && !is_met(place);
}
