// A guest's form of the random policies: before a step at a site that the plan watches, a task
// gives up the turn, and an interrupt waits a little.
#pragma once

#include "kernel/plugin/actors.h"

void delays_begin_run(void);

// Under the mutex.
void delays_consider(struct actor *actor);
