// The descendants of the calling process, which must be a subreaper.
#pragma once

#include "base/sys.h"

#include <sys/types.h>

// Whether all their threads sleep, and none has run since the last call. One child, with its own
// descendants, may be left out.
bool process_tree_is_quiescent(pid_t except);

// A task's place in that snapshot: parents before children, and siblings in order of creation.
size_t process_tree_rank(pid_t task);

// How many processes it saw.
size_t process_tree_size(void);

// Whether any of its tasks may wake without the help of another.
bool process_tree_awaits_outside(void);

// An id that was read from memory which the program can write must pass this before it is
// signalled.
bool process_tree_has(pid_t process);

// Kills and reaps them all.
void process_tree_kill(void);
