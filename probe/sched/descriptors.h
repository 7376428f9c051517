// Threads that wait for descriptors. The kernel is asked what is ready, but never waited in, so
// the wait follows the virtual clock and ends at the same step in every run.
#pragma once

#include "sched/descriptor_origins.h"
#include "state/thread.h"

// An object of each step on a descriptor that is no file: two numbers may be ends of one pipe.
#define ANY_DESCRIPTOR ((const void *)1)

// Set by whatever may have made a descriptor ready.
extern bool descriptors_touched;

// Whether any is ready, of the files that the thread waits or is about to wait for.
bool descriptors_ready(const struct thread *thread, struct pollfd *descriptors, size_t count);

// Wakes the waiters that have something ready. Returns whether there was one.
bool descriptors_wake_ready(void);

// Sleeps for real until a waiter's descriptor is ready, or for at most this long.
void descriptors_sleep(uint64_t length);

// A call that waits in the kernel keeps its file open, whatever becomes of the number. So each
// thread that waits for a descriptor which is about to be closed is given a duplicate.
void descriptors_keep_for_waiters(int descriptor);

// The thread's duplicate of the descriptor, if it has one; else the descriptor.
int descriptor_kept_for(const struct thread *thread, int descriptor);

// Closes the thread's duplicates, or those of all threads if it is null.
void descriptors_release(const struct thread *thread);

void descriptors_note_duplicate(int descriptor, int duplicate);
void descriptors_note_closing(unsigned first, unsigned last);
