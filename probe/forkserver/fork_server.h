// The fork server: the program, stopped before its own code, forks once for each run.
#pragma once

#include "ipc/channel.h"

// One byte each, on the socket.
enum message {
    MESSAGE_HELLO = 'H',   // to Deadheat: the modules are listed, and a run may be asked for
    MESSAGE_DRAIN = 'D',   // to Deadheat: the run goes on; empty the ring
    MESSAGE_ENDED = 'E',   // to Deadheat: the tally is final
    MESSAGE_RUN = 'R',     // from Deadheat: the plan is written
    MESSAGE_TIME_UP = 'T', // from Deadheat: end the run, and say where its threads are
};

// Claims the channel of this folder. Returns false if another process has, or if this one is only
// a tool that a wrapper script uses.
bool fork_server_connect(const char *folder, struct channel *mapped);

// Returns only in a run. The server ends, with its last run's status, when the socket closes.
void fork_server_serve(void);
