// The timers that the kernel keeps, in real or in processor time: those of timer_create, and the
// profiling ones. No hold can wait for them, so where a plan wants a tick, that comes early.
#pragma once

#include "state/thread.h"

// Whether a timer of any kind with this period may expire at any step. A slower one is taken for a
// watchdog, which a run outpaces, and is treated as if it fired once.
static inline bool is_tick_period(uint64_t period) { return period && period <= SECOND; }

void real_timers_add(timer_t timer, clockid_t clock, const struct sigevent *event);
void real_timers_remove(timer_t timer);

// -1 if the timer is not known; and 0 if it sends no signal.
clockid_t real_timer_clock(timer_t timer);
int real_timer_signal(timer_t timer);

// Whether one is set that could send the signal to the calling thread.
bool real_timers_can_send(int signal);

// Has such a timer expire now. Returns whether there was one.
bool real_timers_hurry(int signal);
