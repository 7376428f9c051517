// For the parts of the sanitizers' interface that have nothing to do here.
#pragma once

#include "base/sys.h"

// Takes any arguments, and returns 0 or null where a result is expected.
#define UNNEEDED(name)                                                                             \
    EXPORT long name(void) { return 0; }
