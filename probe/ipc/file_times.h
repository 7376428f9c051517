// The kernel stamps files with the real time. The program must see its own clock's instead.
#pragma once

#include "base/sys.h"

void file_times_begin_run(void);

// Called with the turn, whenever the clock may have moved far.
void file_times_follow_clock(void);

// Translates the times of one file in place. Its time of birth may be null.
void file_times_translate(struct timespec *accessed, struct timespec *modified,
                          struct timespec *changed, struct timespec *born);
