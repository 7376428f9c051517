// The memory that the probe shares with Deadheat. Java gets its constants and offsets from
// scripts/lib/generate-constants.
#pragma once

#include <stdint.h>

enum {
    PROTOCOL_VERSION = 4,
    MAX_MODULES = 1024,
    MAX_WATCHED = 1 << 17,
    MAX_POINTS = 2048,
    MAX_POINT_CALLERS = 10,
    MAX_WEIGHTS = 1024,
    MAX_SWITCHES = 1 << 20,
    MAX_CALL_PAIRS = 1 << 16,
    MAX_LIVE_THREADS = 4096,
    MAX_HOOKLESS_WAITS = 256,
    MAX_STRENGTHENINGS = 4096,
    MAX_HOOKLESS_MARKS = 1 << 20,
    RING_EVENTS = 1 << 17,
    MAX_DECISIONS = 4096,
    STATES = 1 << 16,
    VISITS_OF_A_COMMON_STATE = 16,
};

// A site is a module's number, counted from 1, above its 48-bit offset.
#define SITE_MODULE_SHIFT 48
#define SITE_EXIT (0xFFFFULL << SITE_MODULE_SHIFT)

// A thread's name is its creator's name times this, plus its rank among the creator's children.
#define THREAD_NAME_FACTOR 0x9E3779B97F4A7C15ULL
#define MAIN_THREAD_NAME 1ULL

enum event_kind {
    // Steps: address, size, context, nth and value describe one operation of one thread.
    STEP_READ,
    STEP_WRITE,
    STEP_ATOMIC_READ,
    STEP_ATOMIC_WRITE,
    STEP_FREE,
    STEP_LOCK,
    STEP_READ_LOCK,
    STEP_UNLOCK,
    STEP_SYNC,   // on a condition, semaphore, barrier or futex
    STEP_IO,     // on a stream or a descriptor
    STEP_CREATE, // address: the new thread's handle; value: its number
    STEP_JOIN,   // address: the handle of the thread that ended
    STEP_YIELD,  // a sleep, a yield, or a thread's start or end
    STEP_EXIT,   // value: the process's id
    STEP_INIT,   // of a lock, condition, semaphore or barrier
    STEP_DESTROY,
    STEP_FORK,          // value: the rank of the child's first thread, or 0 if it only executes
    STEP_CLOSE,         // of a descriptor
    STEP_CLOSE_ON_EXEC, // a descriptor that lacks this flag is given it
    STEP_FILE_READ,     // of a file's existence, status or bytes
    STEP_FILE_WRITE,
    STEP_ALLOCATE, // address and size: the block, if it was freed only just now
    STEP_RETURN,   // of a thread from its routine, before its destructors

    // No thread waits before these. Each says more about the step that it comes with, if any.
    STEP_CALL_ERROR,    // its call's name is that of the error
    STEP_LIBRARY_LOCK,  // address: a lock that the C library holds during the call
    STEP_SIGNAL_SOURCE, // value: a signal that is sent, or that a timer will send; size: 2 if often
    STEP_SIGNAL_MASK,   // value: a bit for each blocked signal, from 1 on
    STEP_SIGNAL,        // value: the signal whose handler runs before the step

    EVENT_CONTEXT = 32,   // context: its number; address: site; value: the caller's context
    EVENT_THREAD,         // value: creator; nth: rank; address: start routine; context: creation
    EVENT_FRESH,          // address and value (length): memory that starts a new life
    EVENT_SWITCH,         // address: position; value: clock; context: next thread; size: cause
    EVENT_MEMORY,         // what the next race, offer or failure touched; size: memory_kind
    EVENT_FREED,          // who freed that memory
    EVENT_RACE_WITNESS,   // the next two steps were pending at once; value: locks, 32:32
    EVENT_FAILURE,        // size: failure_kind; value: signal; nth: 1 read, 2 write; address
    EVENT_PENDING,        // the next step was pending; size: blocked; value: lock owner
    EVENT_CALL,           // address: a call's name; value: its callee's
    EVENT_ADJACENT,       // address and value: two calls that followed each other, or nest
    EVENT_CONCURRENT,     // address and value: a concurrent call pair
    EVENT_STACK = 48,     // address and value (length): where the thread's frames lie
    EVENT_PROCESS,        // value: the number of the process that the next events are of
    EVENT_POINTEE,        // the memory just described is what the next step's value points to
    EVENT_CHOICE,         // value: the choice that was made at the next step
    EVENT_WEAK_RACE,      // as a witness, but only atomics that are too weak lay between the steps
    EVENT_UNORDERED,      // nothing orders the next two steps, which came after a stale value
    EVENT_OPTIONS,        // of the next step; size: choice_kind; value: a bit each; address: writer
    EVENT_ATOMIC,         // context; size: atomic_kind; value: its atomic_orders as declared
    EVENT_BUSY_SITE = 56, // address: a site whose hook runs very often, and could be elided
    EVENT_SPINNING_SITE,  // address: a site at which a thread was seen to spin
    EVENT_CALL_NAME,      // context; address and value: the function that it calls, as 16 bytes
    EVENT_MISUSE,         // as a failure, but the run goes on
    EVENT_TEXT,           // address and value: the next 16 bytes of a Python line's text
    EVENT_FOOTPRINT,      // of the next decision; address and size; nth: footprint_flags
    EVENT_DECISION,       // size: decision_kind; nth: what was taken; value: open and asleep, 32:32
    EVENT_RARE_STATE,     // nth: which; address: its visits; size: its suspicion; value: when
};

// The context of a Python line follows its text, whose length is its size. Its nth is its number.

// A step in a signal handler has the signal's number above its context.
enum { CONTEXT_SIGNAL_SHIFT = 24 };

// What is not a process's own memory has addresses too, above those that a program can use. From
// RUN_WIDE_SPACE on, an address means the same in each process of the run.
#define DESCRIPTOR_SPACE 0x800000000000ULL
#define LIBRARY_LOCK_SPACE 0x900000000000ULL
#define RUN_WIDE_SPACE 0xC00000000000ULL
#define FILE_SPACE RUN_WIDE_SPACE
#define PROCESS_SPACE 0xD00000000000ULL
#define SHARED_MEMORY_SPACE 0xE00000000000ULL
enum { DESCRIPTOR_STRIDE = 4, MAX_DESCRIPTORS = 1 << 20 };

// The value of a step of kind STEP_SYNC.
enum sync_role {
    SYNC_OTHER,
    SYNC_WAITS, // on a semaphore
    SYNC_WAKES,
    SYNC_WAKES_ONE,
    SYNC_AWAITS_WAKE_UP, // on a condition or a futex
    SYNC_REFUSED,        // a try or a timed wait that did not get its lock
    SYNC_SENDS_SIGNAL,
};

// The size of a step on a lock or its like, which reads the object. Other operations have size 1.
enum { OBJECT_WORD = 4 };

// The value of a step where reading might fault, and of one on the C library's hidden state.
#define UNKNOWN_VALUE 0xDEAD0000DEAD0000ULL
#define HIDDEN_VALUE (UNKNOWN_VALUE + 1)

// Any atomic write may take or release a lock of the program's own, so a run's first so many are
// all recorded. The analysis trusts such locks no further.
enum { ATOMIC_WRITES_KEPT = 32768 };

enum memory_kind {
    MEMORY_OTHER,
    MEMORY_GLOBAL,
    MEMORY_HEAP,
    MEMORY_STACK, // address: the site of the frame's entry hook, if known; value: offset from it
    MEMORY_ENDED_FRAME, // context: the frame, if known; address: offset; value: has its thread
                        // ended
    MEMORY_LIBRARY,     // address and value: the state's name, as 16 bytes of text
    MEMORY_DESCRIPTOR,  // address: its number
    MEMORY_SHARED,      // a shared mapping
};

enum failure_kind {
    FAILURE_NONE,
    FAILURE_SIGNAL,
    FAILURE_USE_AFTER_FREE,
    FAILURE_DOUBLE_FREE,
    FAILURE_HEAP_OVERFLOW,
    FAILURE_DEADLOCK,
    FAILURE_TIMEOUT,
    FAILURE_USE_AFTER_RETURN,
    FAILURE_PARTIAL_DEADLOCK, // of some threads; the others are left out of the report
    FAILURE_FOREIGN_UNLOCK,   // of a mutex that another thread holds
    FAILURE_NEEDLESS_UNLOCK,  // of one that nobody holds
    FAILURE_LOCKED_DESTROY,
};

// What a program has done that the probe does not see or control.
enum blind_spot {
    BLIND_GENERATED_CODE = 1,
    BLIND_OTHER_ALLOCATOR = 2,
    BLIND_REAL_TIMER = 4,
    BLIND_ASYNCHRONOUS_IO = 8,
    BLIND_MESSAGES = 16,
    BLIND_MAPPING = 32,
};

// The probe's own limits. Reaching one ends the run, and is never the program's failure.
enum limit_kind {
    LIMIT_NONE,
    LIMIT_THREADS,
    LIMIT_MODULES,
    LIMIT_ADDRESS_SPACE,
    LIMIT_ROOM_FOR_COPY,
    LIMIT_REWRITING,
    LIMIT_INVARIANT, // only in a debug build
};

struct event {
    uint64_t address, value;
    uint32_t size, context, nth;
    uint32_t kind : 8, thread : 24;
};

// A systematic run makes a list of decisions; see sched/systematic.h. A set of threads or options
// has a bit for each. A planned decision is what to take, below the threads that then fall asleep.
enum { MOST_SYSTEMATIC_THREADS = 16, NO_THREAD = 16, ASLEEP_SHIFT = 8 };
enum { MOST_SYSTEMATIC_STEPS = 30000 };

enum decision_kind {
    DECISION_THREAD,  // which takes its pending step; the address is that step's site
    DECISION_OPTION,  // of a choice; the address is the choice_kind
    DECISION_FORCED,  // the thread starts, or returns from a wait that the last step has ended
    DECISION_BLOCKED, // the thread's step must wait for another's
    DECISION_END,     // the rest of the run is not searched
};

enum footprint_flag {
    FOOTPRINT_WRITES = 1,
    FOOTPRINT_MAY_WRITE = 2, // a compare-and-swap that would fail now
    FOOTPRINT_PLAIN = 4,     // an access that is not declared atomic
    FOOTPRINT_WAITS = 8,     // until the object is free
    FOOTPRINT_TAKES = 16,    // the object was free, and is now no other's
    FOOTPRINT_TAKEN = 32,    // the object was not free, so that no wait could have ended here
    FOOTPRINT_TRIES = 64,    // a lock, and so can tell whether it is held
};

// What a systematic run has met that its decisions do not cover.
enum obstacle {
    OBSTACLE_ANY = 1,
    OBSTACLE_TO_WEAK_MEMORY = 2, // matters only to a program that has weak atomics
    OBSTACLE_LENGTH = 4,
    OBSTACLE_TO_TRIES = 8, // a loop that takes a lock was cut short
};

enum { USUAL_SLICE = 200000 };

enum recording { RECORD_NOTHING, RECORD_DISTINCT, RECORD_EVERY_STEP };
enum extra { EXTRA_CALLS = 1, EXTRA_BRANCHES = 2, EXTRA_COMPARISONS = 4 };
enum call_control { CALLS_FREE, CALLS_DELAYED, CALLS_HELD, CALLS_HELD_BY_FUNCTION };
enum watch_flag {
    WATCH_SWITCH = 1,
    WATCH_FOCUS = 2,
    WATCH_TOLERATE = 4,
    WATCH_ELIDE = 8,
    WATCH_GUARD = 16,
};
enum point_flag {
    POINT_EVERY = 1,
    POINT_MEET = 2,
    POINT_AT_ONCE = 4,
    POINT_LAST = 8,
    POINT_BRIEF = 16,
    POINT_ACROSS_PROCESSES = 32, // its chain names threads of more than one
};
enum switch_cause { SWITCH_PREEMPTED, SWITCH_WAITED, SWITCH_IN_KERNEL, SWITCH_INTERRUPTED };

// A saved switch's cause has this bit if the client started there. A choice is saved among the
// switches, shifted above that bit; its thread keeps the turn.
enum { SWITCH_STARTS_CLIENT = 4, SWITCH_CHOICE_SHIFT = 3 };

// A choice is anything but the next thread that a real run may decide at a step. It is written as
// its kind above its option, and 0 stands for the default option of any kind. Schedules hold these
// numbers.
enum { CHOICE_KIND_SHIFT = 16 };
enum choice_kind {
    CHOICE_WAKE_UP,
    CHOICE_STALE_VALUE,
    CHOICE_SPURIOUS_FAILURE,
    CHOICE_SIGNAL, // the option is the signal that lands before the step
    CHOICE_ADDRESS_REUSE,
};
enum wake_up { WAKE_IN_LINE, WAKE_SPURIOUSLY, WAKE_FIRST };

// The option of a stale value is the number of later stores that the read misses.
enum { MOST_STORES_MISSED = 15 };

// Whose rules say what a load may return. With none, it returns the newest value, and no memory
// order is looked at.
enum rules { RULES_NONE, RULES_C11, RULES_X86 };

// The bitwise or of two orders is as strong as both.
enum memory_order { ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_ACQ_REL, ORDER_SEQ_CST = 7 };

// A compare-and-swap has its order on failure above its order on success, and above both a bit that
// says that it is strong. Any other atomic has only its order.
enum atomic_orders { FAILURE_ORDER_SHIFT = 3, NEVER_FAILS_SPURIOUSLY = 64 };

enum atomic_kind {
    ATOMIC_KIND_LOAD,
    ATOMIC_KIND_STORE,
    ATOMIC_KIND_UPDATE,
    ATOMIC_KIND_COMPARE_AND_SWAP,
    ATOMIC_KIND_FENCE,
};

struct plan {
    uint64_t seed, is_plain, depth, window_start, window_length, slice;
    uint64_t patience, hold_work;
    uint64_t recording, record_limit; // distinct: events a site; every step: first step recorded
    uint64_t realtime_origin, monotonic_origin, entropy, processors;
    uint64_t watched_count, point_count, weight_count, switch_count;
    uint64_t extras, call_control;
    uint64_t skip_after_work, extends_timeouts;
    uint64_t rules, lists_atomics, strengthening_count;
    uint64_t decision_count, hint_count;
    char policy[16]; // as in DEFINE_POLICY
};

struct watched {
    uint64_t site, flags;
};

struct point {
    uint64_t site, thread, nth, chain;
    uint32_t flags, choice;
    uint64_t caller_count;
    uint64_t callers[MAX_POINT_CALLERS];
};

struct weight {
    uint64_t thread, weight;
};

struct call_pair {
    uint64_t first, second;
};

struct call_plan {
    uint64_t hold_time, delay_gap, pair_count;
    struct call_pair pairs[MAX_CALL_PAIRS];
};

struct saved_switch {
    uint64_t position, clock;
    uint32_t next, cause;
};

// Kept current while the run goes on, because a run can die at any instruction.
struct tally {
    uint64_t status, verdict, limit;
    uint64_t steps, switch_points, clock, stalled;
    uint64_t broken_holds, diverged_at, useful_switches, sampled, calls;
    uint64_t time_skipped, other_work, busy_wakings;
    uint64_t weak_atomics; // executed beside other threads
    uint64_t reads_from;   // a hash of which store each atomic read
    uint64_t has_handled_signal;
    uint64_t obstacles,
        unwatched_site; // that of a systematic run's last step, if it was no decision
};

// What code with no hook may have done since the last hook. Each is a bit of a site's mark.
enum hookless_mark {
    MARK_RUNTIME_CALL = 1, // synchronised with other calls of the C or C++ library
    MARK_BARRIER = 2,      // synchronised in any way at all
    MARK_UNKNOWN_CALL = 4, // called through a pointer, or into another module with hooks
    MARK_LAST_CALL = 8,    // the site is such a call, and no other follows before a hook
};
enum { MARK_BITS = 4 };

enum module_kind {
    MODULE_UNSURVEYED,
    MODULE_HOOKED,
    MODULE_PARTLY_HOOKED, // has functions that touch shared memory with no hook
    MODULE_RUNTIME,
    MODULE_FOREIGN,
};

// What Deadheat has read from the modules' machine code, for runs that have rules.
struct hookless {
    uint32_t kinds[MAX_MODULES];
    uint64_t mark_count;
    uint64_t marks[MAX_HOOKLESS_MARKS]; // each a site above its mark, in rising order
};

// What earlier runs of one program have shown.
struct learned {
    uint64_t first_run_time, reads_new_file_times;
    uint64_t wait_count, waits[MAX_HOOKLESS_WAITS]; // sites of loops that wait with no hook
};

// How the fork server sees that the running thread sleeps in the kernel.
struct watch {
    uint64_t run_epoch; // odd while the running thread is in the program; see sched/turn.h
    uint64_t take_over_epoch, running_tid, slots_used, outside_time, alarm_deadline, alarm_interval;
    uint64_t sampling;
};

// When a thread that does not reach a hook is to be sampled.
enum sampling_time { SAMPLE_LATE, SAMPLE_SOON, SAMPLE_NEVER };

enum park_order { PARK_RUN = 1, PARK_TAKE_OVER = 2, PARK_UNWIND = 4 };

struct park_slot {
    uint32_t orders, parked;
};

// Deadheat decides on each module; the probe may then find that the image does not fit.
// It may defer that until a process requests it.
enum patching {
    PATCHING_UNDECIDED,
    PATCHING_NONE,
    PATCHING_READY,
    PATCHING_MISFIT,
    PATCHING_DEFERRED,
    PATCHING_REQUESTED
};

struct module_entry {
    uint32_t instrumented, patching;
    char path[4088];
};

// What the programs' __tsan_default_suppressions and __tsan_default_options return, each followed
// by a NUL.
struct tsan_defaults {
    uint64_t length;
    char texts[1 << 22];
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): parts begin at lines and pages.
struct channel {
    uint64_t version, server_pid, module_count;
    uint64_t takes_any_program; // else one that has no hooks must be able to create threads
    uint64_t blind_spots, run_pid;
    _Alignas(64) struct plan plan;
    _Alignas(256) struct tally tally;
    _Alignas(128) struct watch watch;
    _Alignas(64) uint64_t ring_head;
    uint64_t awaited_shared_locks; // a bit for each hash; see hooks/libc/mutexes.c
    _Alignas(64) uint64_t ring_tail;
    _Alignas(1024) struct park_slot park_slots[MAX_LIVE_THREADS];
    _Alignas(4096) struct module_entry modules[MAX_MODULES];
    struct watched watched[MAX_WATCHED];
    struct point points[MAX_POINTS];
    struct weight weights[MAX_WEIGHTS];
    struct saved_switch switches[MAX_SWITCHES];
    struct event ring[RING_EVENTS];
    struct call_plan call_plan;
    struct learned learned;
    struct tsan_defaults tsan_defaults;
    struct point strengthenings[MAX_STRENGTHENINGS]; // with atomic_orders in place of a choice
    struct hookless hookless;
    uint32_t decisions[MAX_DECISIONS]; // and then the hints
    uint8_t state_visits[STATES];
};
