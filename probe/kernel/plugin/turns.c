#include "kernel/plugin/turns.h"

#include "kernel/plugin/quiescence.h"
#include "kernel/plugin/waiters.h"

// The processor time after which a CPU that gets nowhere no longer keeps the turn from passing.
// In user space it is most likely a task that waits for another.
#define LONGEST_IN_USER_SPACE (4 * MILLISECOND)
#define LONGEST_IN_KERNEL (100 * MILLISECOND)

enum { CALLS_A_TURN = 32, CALLS_A_RANDOM_TURN = 6 };

const struct actor *turn_holder;
uint64_t translations;

static const struct actor *preferred, *avoided;
static uint64_t turn_count, calls_in_turn;
static uint64_t progress_seen, used_before[GUEST_CPUS];

void turns_begin_run(void) {
    turn_holder = preferred = avoided = NULL;
    turn_count = 0;
}

static uint64_t used_by(const struct cpu *cpu) {
    return LOAD(cpu->host_thread) ? sys_clock(cpu->host_clock) : 0;
}

static bool is_stalled(void) {
    const struct cpu *own = turn_holder ? turn_holder->cpu : NULL;
    uint64_t progress =
        turn_count + LOAD(translations) + (own ? own->task_steps + own->entries : 0);
    bool is_fresh = progress != progress_seen;
    progress_seen = progress;
    EACH_CPU(cpu) {
        uint64_t *before = &used_before[cpu - cpus];
        if (is_fresh || cpu->waiter || LOAD(cpu->is_idle)) {
            *before = 0;
        } else if (!*before) {
            *before = used_by(cpu);
        } else {
            bool is_in_user_space = cpu != &cpus[AGENT_CPU] && cpu->registers &&
                                    cpu->registers->general[RSP] < KERNEL_HALF;
            if (used_by(cpu) - *before >
                (is_in_user_space ? LONGEST_IN_USER_SPACE : LONGEST_IN_KERNEL))
                return true;
        }
    }
    return false;
}

// It depends on nothing that other actors do, so that it is the same in each run of a plan.
static uint64_t draw_for(const struct actor *actor) {
    return scramble(scramble(~channel->plan.seed + actor->name) +
                    (actor->turns << 32 | actor->system_calls));
}

// The lowest goes first. Among equals that is the one that has waited longest, or a random one.
static uint64_t rank_of(const struct actor *actor) {
    uint64_t class = actor->cpu->waiter != actor             ? 4
                     : actor == preferred                    ? 0
                     : point_rules_is_urgent(&actor->points) ? 1
                     : actor == avoided                      ? 3
                                                             : 2;
    uint64_t place = channel->plan.delay_gap ? draw_for(actor) >> 8
                                             : actor->last_turn << 16 | (uint16_t)actor->number;
    return class << 56 | place;
}

static void pass_turn(struct actor *next) {
    EACH_WAITER(other)
    if (other->wait.kind == WAIT_FOR_TURN && rank_of(other) < rank_of(next)) next = other;
    next->last_turn = ++turn_count;
    next->turns++;
    next->steps_at_turn = next->cpu->steps;
    next->pauses_at_turn = next->cpu->pauses;
    calls_in_turn = 0;
    preferred = avoided = NULL;
    STORE(turn_holder, next);
    quiescence_reset();
    waiters_wake();
}

static bool has_turn(const struct actor *actor, UNUSED const struct wait *wait) {
    return turn_holder == actor;
}

void turns_take(struct actor *actor, bool is_before_step) {
    if (turn_is_needed(actor) && run_is_on)
        waiters_enter(actor, (struct wait){WAIT_FOR_TURN, has_turn, 0, is_before_step});
    while (turn_is_needed(actor) && run_is_on) {
        if (quiescence_is_reached() || is_stalled())
            pass_turn(actor);
        else if (!waiters_poll(actor))
            break;
    }
    waiters_leave(actor);
}

void turns_give_up(const struct actor *actor, const struct actor *next) {
    if (next) preferred = next;
    if (turn_holder != actor) return;
    avoided = actor;
    STORE(turn_holder, NULL);
}

void turns_enter_call(struct actor *actor) {
    if (turn_holder == actor && !actor->is_resuming && actor->stage != STAGE_LOADING) {
        bool is_preempted = channel->plan.delay_gap && draw_for(actor) % CALLS_A_RANDOM_TURN == 0;
        if (++calls_in_turn >= CALLS_A_TURN || is_preempted) turns_give_up(actor, NULL);
    }
    turns_take(actor, false);
}
