// CONZZER's concurrent call pairs, and its holds inside calls.
#pragma once

#include "kernel/plugin/actors.h"

void calls_begin_run(void);

// The actor has just entered a traced function.
void calls_enter(struct actor *actor);
