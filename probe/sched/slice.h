// The running thread's time slice, in virtual time. A thread that only goes round a loop gives it
// up early. Finding that needs the slow path of the hooks, so it is checked only at switch points,
// and otherwise at growing intervals.
#pragma once

#include "state/thread.h"

void slice_begin(const struct thread *thread);

// Ends the slice at the thread's next step.
void slice_give_up(void);

// The time from which every step must take the slow path.
uint64_t slice_inspection_time(void);
bool slice_check_is_due(void);

void slice_note_switch_point(const struct thread *thread);

// Whether the thread should yield before its pending step.
bool slice_is_over(struct thread *thread, bool is_switch_point);
