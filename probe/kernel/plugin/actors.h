// An actor is a task, or the interrupts of one level on one CPU. It becomes a thread of the run
// when the workload creates it, or at its first event.
#pragma once

#include "base/point_rules.h"
#include "kernel/plugin/sites.h"

enum { MAX_ACTORS = 4096, MAX_FRAMES = 64, MAX_LOCKS = 32, MAX_LOCKS_PASSED = 4, NO_NUMBER = -1 };

// A traced function that is running. Frame 0 represents whatever called the outermost.
struct frame {
    uint64_t stack_pointer, return_address;
    const struct site *callee;
    struct site *at;  // its last step or call
    uint64_t call;    // the name of the call; 0 until one is needed
    uint32_t context; // of its callers; 0 until one is needed
    bool is_direct;   // called by the frame below, with no untraced code between
    bool is_quiet;    // a helper's that untraced code called
    bool has_left;    // by a jump to untraced code
};

struct step {
    struct site *site;
    uint64_t address;
    uint32_t size, nth, context;
    uint8_t kind;
    bool is_guarded;    // a read in an RCU section, or a free after a grace period
    bool is_indirect;   // taken inside an untraced function that was called there
    bool has_arrived;   // at the plan's points
    bool is_optimistic; // a read that a sequence count will check
};

static inline bool step_is_read(const struct step *step) {
    return step->kind == STEP_READ || step->kind == STEP_ATOMIC_READ;
}

static inline bool step_is_access(const struct step *step) { return step->kind <= STEP_FREE; }

static inline bool steps_overlap(const struct step *a, const struct step *b) {
    return a->address < b->address + b->size && b->address < a->address + a->size;
}

// An attempt is a call that takes a lock only if it returns true.
enum step_progress { STEP_IS_OVER, STEP_IS_ACCESS, STEP_IS_CALL, STEP_IS_ATTEMPT };

struct held_lock {
    struct step acquisition; // with no site if untraced code took it
    bool is_reported;
};

// In the order in which they end when nothing else can run.
enum wait_kind { WAIT_NONE, WAIT_FOR_TURN, WAIT_DELAY, WAIT_AT_POINT };

struct wait {
    enum wait_kind kind;
    bool (*is_met)(const struct actor *, const struct wait *); // null if only a limit ends it
    uint64_t rank; // of several waits at points, that of the highest ends first
    bool is_before_step;
};

// How far a hold has got towards its limits.
struct hold_clock {
    uint64_t began, last_poll, used_before, progress_seen;
    uint64_t quiet, quiet_in_all; // times of quiescence: since the last step, and since it began
};

// What a task is doing, if it is not the workload's own work.
enum stage { STAGE_OWN, STAGE_LOADING, STAGE_FORKING, STAGE_EXITING, STAGE_IDLE };

struct actor {
    uint64_t key, name;
    int number;
    uint32_t children;
    const struct actor *creator; // in the workload
    struct cpu *cpu;
    bool is_agent, is_workload, is_sleeping, was_woken, has_waited_for_readers;
    bool takes_turns, has_stepped_in_call;
    bool is_resuming;      // an instruction that it has begun again
    uint64_t reported_cpu; // the CPU that was last reported as its lock, counted from 1

    const struct hook *system_call;
    uint64_t release_frame; // the stack pointer at which an exiting task began to release a file
    uint64_t last_block;
    uint64_t callee; // of the direct call or jump that it has just made
    uint64_t last_call;
    uint32_t depth, rcu_depth, lock_count;

    uint32_t sequence_depth;
    uint64_t sequence; // the count whose read side it is in

    struct step step;
    enum step_progress progress;
    struct pending_points points;
    struct wait wait;
    struct hold_clock hold_clock;
    uint64_t restart_stack; // the stack pointer of the instruction that it must begin again, or 0
    const void *restart_data;
    uint64_t turns, last_turn, system_calls;
    uint64_t steps_at_turn, pauses_at_turn; // of its CPU
    uint64_t held_in_call;                  // the name of the breakpoint that holds it
    struct registers kept; // for a debugger: as they were before its last step or call

    // Its last acquisitions since a recorded step, of locks that it has released again.
    struct step locks_passed[MAX_LOCKS_PASSED];
    uint32_t passed_count;
    enum stage stage;

    struct held_lock locks[MAX_LOCKS];
    struct frame frames[MAX_FRAMES];
};

extern struct actor actors[];
extern uint32_t actor_count;

#define EACH_ACTOR(name) for (struct actor *name = actors; name < actors + actor_count; name++)

void actors_begin_run(struct cpu *cpu_of_agent);

// For a callback. Null for the agent, between runs, and once the table is full. Null too while the
// actor waits to begin an instruction again, since what runs then only leads into an interrupt.
struct actor *actor_running_on(unsigned index, const struct registers *registers);

// The same for a callback that may restart its instruction. It gets the actor back when that
// instruction comes again.
struct actor *actor_arriving_on(unsigned index, const struct registers *registers,
                                struct restart restart);

// The callback is over, and so is its chance to restart.
static inline void actor_go_on(struct actor *actor) {
    actor->cpu->restart.return_address = 0;
    actor->is_resuming = false;
}

// Under the mutex, as are the rest. Null if the task has done nothing in this run.
struct actor *actor_of_task(uint64_t task);

// The task on this CPU has created another.
void actors_create(struct cpu *cpu, uint64_t task);

uint32_t actor_number(struct actor *actor);
