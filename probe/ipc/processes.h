// What the processes of one run share.
#pragma once

#include "base/point_rules.h"
#include "ipc/channel.h"

#include <sys/types.h>

enum {
    MAX_PROCESSES = 1024,
    MAX_SHARED_OBJECTS = 4096,
    MAX_PARKED_STEPS = 64,
    MAX_SHARED_WAITS = 256,
    TOOL_LIST_BYTES = 512,
    CREATED_FILE_BITS = 4096
};

// Added to the rank of a process's first thread, so that it shifts no other thread's name.
// Schedules hold these numbers, and ThreadName.java tells them by their first digit.
enum { FORKED_RANK = 2000000, EXECUTED_RANK = 3000000 };

enum process_state {
    PROCESS_ABSENT,
    PROCESS_NEW,     // has yet to have the run token
    PROCESS_RUNNING, // has it
    PROCESS_WAITING, // has given it up
    PROCESS_ASLEEP,  // lost it while it slept in the kernel
};

// Why a process has given up the run token.
enum request { REQUEST_TURN, REQUEST_WORK, REQUEST_DUE_THREAD, REQUEST_QUIESCENCE };

enum grant { GRANT_NONE, GRANT_LOOK, GRANT_IDLE };

enum death { DEATH_NONE, DEATH_ASKED, DEATH_ENDS_RUN, DEATH_HAPPENS, DEATH_IS_SPARED };

// What a process with nothing to run waits for. With GRANT_IDLE, the first two are those of all
// processes.
struct idle_state {
    uint64_t deadline;
    bool is_outside;
    bool has_holds, has_spinner;
    bool is_stuck; // its threads wait only for each other
};

struct process {
    pid_t pid;
    uint32_t state, grant;
    enum request request;
    struct idle_state idle_state;
    bool is_executing, is_replaced; // by another program
    bool has_arrived;               // was given the token while its scheduler was not at work
    uint64_t looked_at;             // the progress at which it last had the token
    uint64_t alarm_deadline, alarm_interval;
};

// The start of the switch that the next thread to run will complete.
struct leaving {
    uint64_t position, clock;
    uint32_t thread, cause;
    bool is_open;
};

// A file, a segment or an anonymous mapping that processes can share.
struct shared_object {
    uint64_t device, inode;
    bool is_of_run; // the run has made it, so no other process is expected to use it
};

// A thread that is blocked on something in such an object; see sched/shared_waits.h.
struct shared_wait {
    uint32_t park_slot; // plus 1; 0 in a free entry
    bool is_woken;
    uint64_t address, ticket;
};

// A pending step of a process that has given up the run token; see detect/parked_steps.h.
struct parked_step {
    uint32_t park_slot; // of its thread, plus 1; 0 in a free entry
    uint32_t process, locks_held;
    struct event event;
    uint64_t site;
    bool is_raw, is_atomic, is_ignored, is_blocked;
    struct pending_points points;
};

struct processes {
    // From Deadheat.
    uint64_t is_script, is_prebuilt, patches_on_request;
    _Alignas(8) uint32_t death;
    struct {
        uint64_t played, saved; // switches
        uint64_t progress;      // grows whenever a thread may have run
        uint64_t operations;    // of the thread that has the turn
        struct leaving leaving;
        uint32_t threads, numbered, executed, places_used;
        uint32_t last_emitter; // the number of the process that wrote the last event
        uint64_t created_files[CREATED_FILE_BITS / 64], wait_tickets;
        uint32_t objects, parked_used, waits_used;
        uint32_t due_thread; // is to run at once, plus 1
        uint32_t hand_overs; // that a policy has drawn
        pid_t first_program;
        int first_status;
        bool is_shared, has_question, modules_latch;
    } run;
    _Alignas(256) struct process places[MAX_PROCESSES];
    uint16_t slot_owners[MAX_LIVE_THREADS];  // a place, plus 1
    uint32_t slot_threads[MAX_LIVE_THREADS]; // a thread's number, plus 1
    struct shared_object objects[MAX_SHARED_OBJECTS];
    struct parked_step parked[MAX_PARKED_STEPS];
    struct shared_wait waits[MAX_SHARED_WAITS];
    struct point_progress point_progress[MAX_POINTS];
    // From Deadheat: patterns, each with its NUL. See tools.h.
    char test_runners[TOOL_LIST_BYTES], compilers[TOOL_LIST_BYTES];
};

// Private to this process unless children are followed.
extern struct processes *processes;
extern bool follows_children;

extern struct process *own_place;
extern uint32_t own_number;

// A copy that was made before the program could overwrite the shared one.
extern pid_t fork_server_pid;

void processes_prepare(const char *folder);

// Enters the calling process in the table. Returns false if that is full.
bool processes_enter(enum process_state state);

// Tells the fork server that the program which had this process's id is gone.
void processes_note_execution(void);

// Whether the run has, or may soon have, another process.
static inline bool processes_are_several(void) { return LOAD(processes->run.is_shared); }

// Whether the calling process is not the one that Deadheat started.
bool processes_is_child(void);

// Has the fork server look at the table now.
void processes_call_server(void);

// Waits until Deadheat has changed the word.
void processes_ask_deadheat(const uint32_t *word, uint32_t question);
