// A guest's form of the random policies: delays before steps at the sites that it watches.
#pragma once

#include "kernel/plugin/actors.h"

void delays_begin_run(void);

// Under the mutex.
void delays_consider(struct actor *actor);
