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
