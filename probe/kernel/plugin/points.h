// Holds actors at the plan's points, by base/point_rules.h. All of this is under the mutex.
#pragma once

#include "kernel/plugin/actors.h"

void points_begin_run(void);

// Once, before a step at a site that the plan names.
void points_arrive(struct actor *actor);

// Returns when no point holds the actor, which may have lost the turn meanwhile.
void points_hold(struct actor *actor);

// After the step.
void points_pass(struct actor *actor);
