// Keeps an actor, and with it its CPU, inside a callback while the other CPUs run.
//
// A hold ends when its condition is met, or when the other CPUs have used its limit of processor
// time, or when they have nothing to do: each is idle, held, or spinning. No hold counts the time
// for which the host keeps QEMU waiting, so a busy host changes no order. Each has a limit in real
// time too, because a held CPU does not answer the other CPUs' interrupts.
#pragma once

#include "kernel/plugin/actors.h"

struct hold {
    bool (*is_met)(const struct actor *, const void *data); // null if only the limit ends it
    const void *data;
    uint64_t limit;
    // When nothing else can run, delays end first; then the hold with the highest rank does.
    bool is_delay;
    uint64_t rank;
    bool is_before_step;
};

enum hold_end { HOLD_MET, HOLD_ALL_IDLE, HOLD_AT_LIMIT, HOLD_RUN_OVER };

void holds_prepare(void);
void holds_begin_run(void);

// Under the mutex, which it releases while it waits.
enum hold_end holds_wait(struct actor *actor, struct hold terms);

// Under the mutex, as are the next five. Has the held actors check their conditions again.
void holds_reconsider(void);

// The actor that is held before its step on this CPU, if any.
struct actor *holds_pending_on(const struct cpu *cpu);

bool holds_is_held(const struct actor *actor);

// Whether no CPU has anything to do, but those that are held.
bool holds_is_guest_idle(void);

// Whether a task of the workload waits for a time.
bool holds_see_sleeper(void);

// Changes with each step and system call.
uint64_t holds_progress(void);

extern uint32_t held_count;

// From QEMU's callbacks.
void holds_note_idle(struct cpu *cpu, bool is_idle);
void holds_note_pause(struct cpu *cpu);
