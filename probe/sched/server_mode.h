// The scheduler's decisions about a server's client: when it starts, how long a hold waits for
// it, and when the run is over. All calls need the turn, and a program that has a client.
#pragma once

#include "ipc/client.h"

// What the scheduler has found when no thread can run.
struct idle_summary {
    uint64_t until_deadline;
    bool has_holds;
    bool is_deadlock; // unless a hold ends
    bool is_outside;  // then time passes at real speed
};

// Lets the client do all that it can. Returns whether that has woken a thread.
bool server_mode_catch_up(void);

// May end the run, or correct is_outside. Returns whether it has started the client.
bool server_mode_idle(struct idle_summary *summary);

// The same for a server that is never idle.
void server_mode_check_busy(void);

// A lone thread is never found to be spinning, so this shows that it has nothing to do.
void server_mode_note_empty_accept(void);

// Sleeping for real has taken this long.
void server_mode_note_wait(uint64_t length, bool has_holds);

void server_mode_start_client(void);

// True once, after the scheduler has started the client.
bool server_mode_take_start(void);
