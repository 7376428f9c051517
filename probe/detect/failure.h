// Ends a run that has failed, after telling Deadheat what happened and each thread's pending step.
#pragma once

#include "state/thread.h"

// The thread's step is at fault. Without `memory`, the heap guard knows what it touched.
_Noreturn void failure_report_access(struct thread *thread, enum failure_kind kind,
                                     const struct event *memory);
_Noreturn void failure_report_signal(struct thread *thread, const siginfo_t *signal,
                                     const ucontext_t *machine);
_Noreturn void failure_report_deadlock(struct thread *reporter);
_Noreturn void failure_report_partial_deadlock(struct thread *reporter);

// The fork server has found a deadlock, or the run's time is up.
_Noreturn void failure_report_verdict(struct thread *reporter);
