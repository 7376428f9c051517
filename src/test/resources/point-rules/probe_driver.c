// Replaces what is around probe/sched/points.c.
#include "sched/points.h"

#include "detect/parked_steps.h"
#include "driver.h"
#include "state/shared_memory.h"
#include "sched/real_timers.h"

static struct channel memory;
struct channel *channel = &memory;
struct thread *live[MAX_LIVE_THREADS];
uint32_t live_count;

static struct thread threads[THREADS + 1];
static struct site sites[SITES];

uint64_t site_of(uintptr_t pc) { return pc; }

// The run has one process.
static struct processes alone;
struct processes *processes = &alone;

struct parked_step *parked_steps_next(UNUSED uint32_t *cursor) { return NULL; }

struct step parked_step_seen_here(UNUSED const struct parked_step *parked) { return (struct step){0}; }

bool real_timers_can_send(UNUSED int signal) { return false; }

uintptr_t run_wide_address(uintptr_t address) { return address; }

static void begin(void) {
    point_rules_load(channel->points, channel->plan.point_count);
    for (int thread = 1; thread <= THREADS; thread++) {
        threads[thread].name = NAME_OF_THREAD_0 + thread;
        live[live_count++] = &threads[thread];
    }
    for (uint32_t link = channel->plan.point_count; link > 0; link--) {
        struct site *site = &sites[channel->points[link - 1].site];
        next_point_at_site[link - 1] = site->first_point;
        site->first_point = link;
    }
}

static void arrive(int number, const struct step_to_take *step) {
    struct thread *thread = &threads[number];
    thread->step = (struct step){.kind = step->kind, .address = step->address, .size = 4};
    thread->depth = step->caller_count;
    for (uint32_t i = 0; i < thread->depth; i++)
        thread->frames[thread->depth - 1 - i].caller = step->callers[i];
    points_arrive(thread, &sites[step->site]);
}

static int pass(int thread) {
    const struct thread *follower = points_pass(&threads[thread]);
    return follower ? follower - threads : 0;
}

// The plan allows no work during holds, so one step is too much.
static void give_up(bool is_whole_chain) {
    if (!is_whole_chain) return points_release_one();
    points_charge_work();
    channel->tally.steps++;
    points_charge_work();
}

static bool is_held(int thread) { return points_hold(&threads[thread]); }

static const struct pending_points *points_of(int thread) { return &threads[thread].points; }
