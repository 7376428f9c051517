// Memory on which the program has annotated races as benign.
#pragma once

#include "core/thread.h"

void benign_add(uintptr_t address, size_t size);

// Whether one annotated range lies under both steps.
bool benign_covers(const struct step *a, const struct step *b);
