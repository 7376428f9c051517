// CONZZER's concurrent call pairs, and its holds inside calls. A call is a callee, its call site,
// and the call that it was made in.
#pragma once

#include "kernel/plugin/actors.h"

void calls_prepare(void);
void calls_begin_run(void);

// The actor has just got its top frame.
void calls_enter(struct actor *actor);
