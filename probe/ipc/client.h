// The client of a server under test. A process of the fork server's, the supervisor, starts and
// watches it. Deadheat, the fork server, the supervisor and the run share this record.
#pragma once

#include "base/sys.h"

enum { MAX_SOCKET_FILES = 16, SOCKET_FILE_BYTES = 4096, CLIENT_TEXT_BYTES = 1 << 18 };

enum client_phase { CLIENT_WAITING, CLIENT_RUNNING, CLIENT_ENDED };

// The last two are for a run that has given up its rights, its root folder or its descriptors.
enum supervisor_order { ORDER_SETTLE, ORDER_SLEEP, ORDER_READ_STAT, ORDER_READ_IMAGE };

struct client {
    struct {
        uint64_t phase, status;
        uint64_t endpoints; // sockets that listen, or are bound for datagrams
        uint64_t has_contact, has_met_address_in_use, began_during_hold;
        uint64_t is_wanted, has_ended_run, endpoints_at_start, waited, has_waited_in_hold;
        uint64_t processor; // the one that the run is kept on, plus 1
        uint64_t handoff;   // see daemon_handoff.h
        uint64_t socket_file_count;
        uint64_t order, subject, offset, length;
        uint32_t asked, answered;
        int64_t listener; // see connects.h
    } run;
    // Deadheat asks for a run of the code as it is, to compare the rewritten code with.
    _Alignas(64) uint64_t is_unpatched;
    // Of the last run that no plan held back.
    uint64_t usual_endpoints, usual_wait;
    // The folder, the files for output and for errors, and the command, each ended by a zero.
    _Alignas(256) char launch[CLIENT_TEXT_BYTES];
    char answer[CLIENT_TEXT_BYTES];
    char socket_files[MAX_SOCKET_FILES][SOCKET_FILE_BYTES];
};

// Null if the program has no client.
extern struct client *client;

// Has the supervisor start it, and does not wait for that.
void client_want(void);

// Waits until each of the client's threads sleeps, so that what the server finds on its sockets
// does not depend on how fast the client is. Needs the turn.
void client_settle(void);

// Lets its threads begin the sleeps that they have asked for. Needs the turn.
void client_let_sleep(void);

// Returns how many bytes of `answer` the supervisor has filled.
size_t client_ask(enum supervisor_order order, uint64_t subject, uint64_t offset);

// Opens a copy of a module's image, for a run that no longer has the right to read it.
long client_fetch_image(uint64_t module);

static inline bool client_is(enum client_phase phase) { return LOAD(client->run.phase) == phase; }
