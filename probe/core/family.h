// The descendants of the calling process, which must be a subreaper.
#pragma once

#include "core/sys.h"

#include <sys/types.h>

// Whether all their threads sleep, and none has run since the last call. One child, with its own
// descendants, may be left out.
bool family_is_at_rest(pid_t except);

// A task's place in that look: parents before children, and siblings in order of creation.
size_t family_rank(pid_t task);

// How many processes it saw.
size_t family_size(void);

// Whether any of its tasks may wake without the help of another.
bool family_awaits_outside(void);

// An id that was read from memory which the program can write must pass this before it is
// signalled.
bool family_has(pid_t process);

// Kills and reaps them all.
void family_end(void);
