// The probe's end of the shared memory: the plan comes in, and events go out through a ring.
#pragma once

#include "base/protocol.h"
#include "base/sys.h"

// With this the fork server asks the running thread for the report that tally.verdict names.
#define VERDICT_SIGNAL SIGXCPU

extern struct channel *channel;

// True in a run. False in a program started on its own, in the fork server and in a child that
// is not followed.
extern bool controlled;

// Only the thread that has the turn may call this. Waits while the ring is full.
void channel_emit(struct event event);

// The same for an event whose addresses and contexts are those of another process.
void channel_emit_for(uint32_t process, struct event event);

// The same with the first 16 bytes of the text as the address and the value.
void channel_emit_text(struct event event, const char *text);

static inline void channel_note_obstacle(enum obstacle obstacle) {
    channel->tally.obstacles |= obstacle;
}

void channel_note_blind_spot(enum blind_spot spot);

// Null unless the run is for a debugger.
extern void (*channel_before_end)(void);

_Noreturn void channel_end_run(void);
_Noreturn void channel_refuse(enum limit_kind limit);

// Zeroed address space that costs memory only where it is touched.
void *reserve(uintptr_t wanted_address, size_t length);

// A file that Deadheat has put in its folder; null if it is not there.
void *map_shared_file(const char *folder, const char *name, size_t length);
