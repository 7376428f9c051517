// Timers that follow the virtual clock: timer descriptors, and the alarm.
#pragma once

#include "ipc/channel.h"

// An eventfd stands in for a timerfd: both are read as a count, and are ready while it is not 0.
// Like the kernel's, a timer is shared by its descriptor's duplicates, also after a fork.
struct timer {
    clockid_t clock;
    uint64_t deadline, interval;
};

// The earliest deadline of any timer.
extern uint64_t timers_deadline;

// Returns false if there is no room.
bool timer_add(int descriptor, clockid_t clock);
struct timer *timer_find(int descriptor);
void timer_duplicate(int descriptor, int duplicate);

// These descriptors are being closed.
void timers_forget(unsigned first, unsigned last);

// Fires those that are due. Must also be called after any change to a deadline.
void timers_fire(void);

// Moves the alarm on if it is due at this time. The fork server calls it too.
bool alarm_claim(uint64_t now);
