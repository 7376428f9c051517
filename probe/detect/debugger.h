// Stops of a replay for gdb. At the first, the run waits until gdb has attached. The record is
// shared with Deadheat.
#pragma once

#include "state/thread.h"

#include <ucontext.h>

enum { MAX_STORY_POINTS = 4096 };

// Steps of the story count from 1.
enum { STOP_AT_START = 0, STOP_AT_END = -1 };

enum session { SESSION_AWAITED, SESSION_OPEN, SESSION_OVER };

struct story_point {
    uint64_t site, thread, nth;
    int64_t step;
};

struct debugger {
    // From Deadheat, and from gdb.
    int64_t first_step; // the run stops before this step, or before any later one that comes first
    uint64_t deadheat, session;
    uint64_t fatal_signal, stops_at_exit, race_sites[2], point_count;
    // From the run.
    int64_t step;
    uint64_t process, stop_function, own_address, probe_low, probe_high;
    _Alignas(128) struct story_point points[MAX_STORY_POINTS];
};

// Null unless the run is for a debugger.
extern struct debugger *debugger;

// Then the run only waits to be killed.
extern bool debugger_has_seen_end;

void debugger_prepare(const char *folder);

// Each stops if Deadheat has asked for that.
void debugger_at_start(void);
void debugger_before_step(const struct thread *thread);
void debugger_at_race(const struct step *a, const struct step *b);
void debugger_at_exit(void);

// The end then comes as this signal again, at the instruction that it interrupted.
void debugger_note_signal(const siginfo_t *signal, ucontext_t *machine);

// Does not return if a signal has been noted.
void debugger_at_end(void);

// Whether the run is waiting for gdb or is in its hands, and so must not be killed for lateness.
static inline bool debugger_has_run(void) {
    return debugger && LOAD(debugger->process) && LOAD(debugger->session) != SESSION_OVER;
}
