// Memory on which the program has annotated races as benign.
#pragma once

#include "state/thread.h"

void benign_add(uintptr_t address, size_t size);

// Whether an annotation covers the race of two steps that overlap.
bool benign_covers(const struct step *a, const struct step *b);
