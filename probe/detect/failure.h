// Ends a run that has failed, after telling Deadheat what happened and each thread's pending step.
#pragma once

#include "state/thread.h"

// The thread's step is at fault. Without `memory`, the heap guard knows what it touched.
_Noreturn void failure_report_access(struct thread *thread, enum failure_kind kind,
                                     const struct event *memory);
_Noreturn void failure_report_signal(struct thread *thread, const siginfo_t *signal,
                                     const ucontext_t *machine);

// A deadlock or a timeout. The fork server asks for this report through tally.verdict.
_Noreturn void failure_report_stuck(enum failure_kind kind);

// The thread's step misuses a mutex. The C library lets that pass, and worse may follow, so the run
// ends only at a site that the plan guards.
void failure_note_misuse(struct thread *thread, enum failure_kind kind);
