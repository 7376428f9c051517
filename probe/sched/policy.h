// A policy picks the next thread wherever the replay, the plan's points and fairness leave that
// open. Each is one file in policies/, which ends with DEFINE_POLICY.
#pragma once

#include "state/thread.h"

// The threads that may run next, in order of creation. There is at least one.
struct candidates {
    struct thread **threads;
    uint32_t count;
    const struct thread *last; // ran until now
    bool last_yields;
};

struct policy {
    const char *name;

    // Optional: at the start of a run.
    void (*start)(void);

    // Whether the run's nth switch point calls for a pick, given whether other threads have become
    // runnable since the last one. It is asked ahead of time, and so must change nothing.
    // Optional: without it, each does.
    bool (*preempts_at)(uint64_t nth, bool others_changed);

    // Optional: the running thread has come to such a switch point.
    void (*preempt)(struct thread *thread);

    struct thread *(*pick)(struct candidates candidates);
};

// The name is that of the policy's constant in Policy.Kind.
#define DEFINE_POLICY(kind, ...)                                                                   \
    static const struct policy policy_of_file                                                      \
        __attribute__((section("policies"), used, aligned(8))) = {.name = #kind, __VA_ARGS__}

// For the scheduler.

// The one that the plan names, once it has been started.
extern const struct policy *policy;
void policy_start(void);

// Whether the nth switch point calls for a pick. Only those in the plan's window can, which keeps
// long runs quick.
bool policy_preempts_at(uint64_t nth, bool others_changed);

// For policies.

// The next number of the sequence that the plan's seed gives.
uint64_t policy_random(void);
bool policy_is_in_window(uint64_t nth);

// Each thread has a priority, which begins as a random one. The scheduler lowers that of a thread
// which yields below all others, and raises that of one which has starved.
void priority_draw(struct thread *thread);
void priority_lower(struct thread *thread);
void priority_raise(struct thread *thread);
struct thread *priority_highest(struct candidates candidates);

// Draws new ones for the candidates whose steps conflict with that of the chosen thread.
void priority_redraw_conflicting(struct candidates candidates, const struct thread *chosen);
