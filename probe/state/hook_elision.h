// Takes the hooks out of the busy sites that a plan does not need, for one run.
#pragma once

#include "state/thread.h"

// Arrivals of one thread after which a site counts as busy.
enum { BUSY_ARRIVALS = 2048 };

// Tells Deadheat of the step's site, if its hook is one that can be taken out.
void hook_elision_offer(const struct step *step);

// May be called again when more modules have been loaded or patched.
void hook_elision_apply(void);
