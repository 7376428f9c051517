// Checks that only a debug build makes (make DEBUG=1). A failed one ends the hunt with an error.
#pragma once

#include "ipc/channel.h"

#ifndef DEADHEAT_DEBUG
#define DEADHEAT_DEBUG 0
#endif

#define QUOTED(text) #text
#define QUOTED_VALUE(macro) QUOTED(macro)

#define INVARIANT(condition)                                                                       \
    do {                                                                                           \
        static const char text_[] = __FILE__ ":" QUOTED_VALUE(__LINE__) ": not " #condition "\n";  \
        if (DEADHEAT_DEBUG && !(condition)) {                                                      \
            SYS(SYS_write, 2, text_, sizeof text_ - 1);                                            \
            channel_refuse(LIMIT_INVARIANT);                                                       \
        }                                                                                          \
    } while (0)
