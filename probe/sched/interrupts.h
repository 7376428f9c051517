// Takes the turn from a thread that runs on without reaching a hook, as one does that spins in
// inline assembly. The fork server samples it with a signal, and the handler yields.
#pragma once

#include "state/thread.h"

// It is never blocked and always handled, because faults are not.
#define SAMPLE_SIGNAL SIGSYS

// What SAMPLE_LATE means.
#define USER_TIME_BEFORE_SAMPLE (20 * MILLISECOND)

// For the thread that is about to return to the program.
enum sampling_time interrupts_sampling_time(void);

// For the signal handler. Returns false if the signal is no sample.
bool interrupts_take_sample(const siginfo_t *signal, const ucontext_t *machine);

// For the next entry into the probe of a thread that was interrupted.
void interrupts_learn(struct thread *thread);
