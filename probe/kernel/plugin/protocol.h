// The memory that the plugin shares with Deadheat. Events and points are those of the probe, but a
// site is an address in the guest.
#pragma once

#include "base/protocol.h"

enum {
    MAX_FUNCTIONS = 1 << 17,
    MAX_HOOKS = 1 << 14,
    GUEST_RING_EVENTS = 1 << 19,
};

// The agent and the devices have the first CPU, and the workload's tasks those up to the last.
enum { AGENT_CPU = 0, QUEUED_WORK_CPU = 5, GUEST_CPUS = 6 };

enum { GUEST_BRANCHES = 1 << 18, MAX_GUEST_INPUT = 1 << 15 };

// The names of all kernel threads and of all interrupts. EVENT_THREAD has one of them as its size.
enum { KERNEL_THREAD_NAME = 2, INTERRUPT_NAME = 3 };

// Where the kernel keeps what the plugin reads.
struct kernel_layout {
    uint64_t memory_size, page_table, per_cpu_offsets;
    uint64_t current_task, preempt_count; // within a CPU's own area
    uint64_t cache_of_caches, jiffies;    // variables; 0 if there is none
    uint64_t function_count, hook_count;
    uint64_t skips_start_and_exit;
};

// Traced code, sorted by address. What is no entry is reached by jumps, as a .cold part is.
struct function {
    uint64_t low, high, is_entry;
    uint64_t is_helper; // it has steps only where traced code has called it
};

enum role {
    ROLE_SYSTEM_CALL,
    ROLE_SLEEPING_CALL, // a system call that waits for a time
    ROLE_WAITING_CALL,  // one that may wait for a task's end
    ROLE_LOADING_CALL,  // one that the agent or the dynamic loader makes to start a program
    ROLE_EXECUTING_CALL,
    ROLE_FORKING_CALL,
    ROLE_PAGE_FAULT,
    ROLE_RELEASE_FILE,
    ROLE_IDLE,
    ROLE_RETURN, // to user space; or the start of a soft interrupt's next job
    ROLE_SLEEP,
    ROLE_CREATE,
    ROLE_WAKE,
    ROLE_EXIT,
    ROLE_LOCK,
    ROLE_READ_LOCK,
    ROLE_TRY_LOCK,
    ROLE_TRY_READ_LOCK,
    ROLE_UNLOCK,
    ROLE_RCU_LOCK,
    ROLE_RCU_UNLOCK,
    ROLE_GRACE_PERIOD,
    ROLE_QUEUE_WORK,
    ROLE_ARM_TIMER,
    ROLE_ARM_HRTIMER,
    ROLE_ALLOCATE,         // it returns the object
    ROLE_CHECK_ALLOCATION, // slub_debug's, which is given the object
    ROLE_FREE,
    ROLE_CACHE_FREE,
    ROLE_BULK_FREE,
    ROLE_FILL,
    ROLE_COPY,
    ROLE_FAILURE,
};

// A function of the kernel that means something, sorted by address.
struct hook {
    uint64_t low, high, role;
    uint64_t is_for_any_caller; // else only calls from traced code count
};

// Where a replay stops for a debugger, if not at the point with this number, counted from 1.
enum { STOP_NOWHERE = 0, STOP_AT_END = MAX_POINTS + 1 };

struct guest_plan {
    uint64_t seed, delay_gap; // the mean number of watched steps between two delays; 0 for none
    uint64_t takes_turns;
    uint64_t patience, longest_hold;
    uint64_t recording, record_limit, extras, call_control;
    uint64_t point_count, watched_count;
    uint64_t stop, race_sites[2];
};

struct guest_tally {
    uint64_t steps, switch_points, calls, stalled, broken_holds, sampled;
    uint64_t held;           // real time during which some CPU was held
    uint64_t mispredicted;   // accesses that went elsewhere than the registers said
    uint64_t stuck;          // time for which nothing has run, while a task waits in traced code
    uint64_t repeated_calls; // system calls with steps, since the last step at a new site
    uint64_t has_slab_layout;
    uint64_t phase;
};

enum phase { PHASE_BEFORE, PHASE_RUNNING, PHASE_OVER, PHASE_FAILED, PHASE_NO_REGISTERS };
enum order { ORDER_NONE, ORDER_TIME_OUT, ORDER_GO_ON };

// The step before which a replay has stopped.
struct guest_stop {
    uint64_t cpu; // counted from 1
    uint64_t registers[16], pc, flags;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): parts begin at lines and pages.
struct guest_channel {
    struct kernel_layout layout;
    _Alignas(128) struct guest_plan plan;
    _Alignas(256) struct guest_tally tally;
    _Alignas(128) uint64_t order;
    struct guest_stop stop;
    _Alignas(64) uint64_t ring_head;
    _Alignas(64) uint64_t ring_tail;
    _Alignas(4096) struct function functions[MAX_FUNCTIONS];
    struct hook hooks[MAX_HOOKS];
    struct point points[MAX_POINTS];
    uint64_t watched[MAX_WATCHED];
    struct event ring[GUEST_RING_EVENTS];
    struct call_plan call_plan;
    uint8_t branches[GUEST_BRANCHES]; // 1 at the hash of each that was taken
};
