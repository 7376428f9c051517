// Holds actors at the plan's points, by base/point_rules.h. All of this is under the mutex.
#pragma once

#include "kernel/plugin/actors.h"

void points_begin_run(void);

// Before a step at a site that the plan names. Returns when the actor may take it.
void points_arrive(struct actor *actor);

// After the step.
void points_pass(struct actor *actor);
