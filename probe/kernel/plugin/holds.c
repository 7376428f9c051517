#include "kernel/plugin/holds.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define POLL_INTERVAL (500 * MICROSECOND)
#define LONGEST_IN_REAL_TIME (8 * SECOND)

// A hold ends after so many polls of an idle guest. A disk answers well within the larger number.
enum { IDLE_POLLS_OF_A_DELAY = 3, IDLE_POLLS_OF_A_HOLD = 20 };
enum { SPINS_OF_A_WAIT = 64, LIMITS_A_RUN = 4 };

uint32_t held_count;

// The hold on each CPU.
struct place {
    struct actor *actor;
    struct hold terms;
};
static struct place places[GUEST_CPUS];
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t used_in_run, last_poll;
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

// A spinning CPU gives up the host's core, which the CPU that it waits for may need.
void holds_note_pause(struct cpu *cpu) {
    if (++cpu->spins < SPINS_OF_A_WAIT) return;
    if (LOAD(held_count))
        sys_sleep(POLL_INTERVAL / 2);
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

bool holds_is_guest_idle(void) {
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
    struct timespec until = to_timespec(sys_clock(CLOCK_MONOTONIC) + POLL_INTERVAL);
    pthread_cond_clockwait(&changed, &run_mutex, CLOCK_MONOTONIC, &until);
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    channel->tally.held += now - last_poll;
    last_poll = now;
}

static uint64_t used_by_others(void) {
    return sys_clock(CLOCK_PROCESS_CPUTIME_ID) - sys_clock(CLOCK_THREAD_CPUTIME_ID);
}

static enum hold_end wait_for_end(const struct place *place) {
    const struct hold *terms = &place->terms;
    uint64_t began = sys_clock(CLOCK_MONOTONIC), used_before = used_by_others(), used = 0;
    uint64_t seen = holds_progress();
    uint32_t polls = 0, run = run_number;
    enum hold_end end = HOLD_AT_LIMIT;
    while (!is_met(place) && run_is_on && run == run_number && used < terms->limit) {
        uint64_t previous_poll = last_poll;
        wait_a_little();
        if (last_poll - began > LONGEST_IN_REAL_TIME) break;
        used = MAX(used_by_others(), used_before) - used_before;
        if (holds_progress() != seen || !is_first_to_end(place)) polls = 0;
        seen = holds_progress();
        if (!holds_is_guest_idle() ||
            ++polls < (terms->is_delay ? IDLE_POLLS_OF_A_DELAY : IDLE_POLLS_OF_A_HOLD))
            continue;
        if (terms->is_delay || !holds_see_sleeper() ||
            channel->tally.stalled >= channel->plan.patience) {
            end = HOLD_ALL_IDLE;
            break;
        }
        channel->tally.stalled += last_poll - previous_poll;
    }
    used_in_run += used;
    if (!run_is_on || run != run_number) return HOLD_RUN_OVER;
    return is_met(place) ? HOLD_MET : end;
}

enum hold_end holds_wait(struct actor *actor, struct hold terms) {
    if (terms.is_met && terms.is_met(actor, terms.data)) return HOLD_MET;
    if (used_in_run > LIMITS_A_RUN * channel->plan.longest_hold) return HOLD_AT_LIMIT;
    struct place *place = &places[actor->cpu - cpus];
    *place = (struct place){actor, terms};
    if (!held_count++) last_poll = sys_clock(CLOCK_MONOTONIC);
    holds_reconsider();
    enum hold_end end = wait_for_end(place);
    place->actor = NULL;
    held_count--;
    return end;
}

void holds_reconsider(void) { pthread_cond_broadcast(&changed); }

struct actor *holds_pending_on(const struct cpu *cpu) {
    const struct place *place = &places[cpu - cpus];
    return place->terms.is_before_step ? place->actor : NULL;
}

bool holds_is_held(const struct actor *actor) {
    const struct place *place = &places[actor->cpu - cpus];
    return place->actor == actor && !is_met(place);
}
