// Threads that wait for descriptors. The kernel is asked what is ready, but never waited in, so
// the wait follows the virtual clock and ends at the same step in every run.
#pragma once

#include "core/thread.h"

// The object of every step on a descriptor: two numbers may be ends of one pipe.
#define ANY_DESCRIPTOR ((const void *)1)

// Set by whatever may have made a descriptor ready.
extern bool descriptors_touched;

bool descriptors_ready(struct pollfd *descriptors, size_t count);

// Wakes the waiters that have something ready. Returns whether there was one.
bool descriptors_wake_ready(void);

// Whether something other than this process and its children can make the descriptor ready.
bool descriptor_is_outside(int descriptor);

// Notes a pipe that this process made, or an epoll set that has been given an outside descriptor.
void descriptor_note_own_pipe(int descriptor);
void descriptor_note_outside_set(int descriptor);
void descriptor_forget(int descriptor);

// Sleeps for real until a waiter's descriptor is ready, or for at most this long.
void descriptors_sleep(uint64_t length);
