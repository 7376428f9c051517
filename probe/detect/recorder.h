// Writes steps to the ring, in runs whose plan asks for that.
#pragma once

#include "state/thread.h"

void record_prepare(void);

// Counts the thread's arrival at its step's site, as a point's nth does.
void record_arrival(struct thread *thread);

// The same for a step that takes a fast path. Returns its nth.
uint32_t record_count_arrival(const struct thread *thread, uintptr_t pc);

// Counts a plain access that the recording would leave out, and that nothing else needs to see.
// Returns false if it must take the slow path after all. The thread need not be inside the probe.
bool record_passes_over(const struct thread *thread, uintptr_t pc, uintptr_t address, size_t size,
                        bool writes);

// The same for both halves of an instruction that reads and writes.
bool record_passes_over_update(const struct thread *thread, uintptr_t pc, uintptr_t address,
                               size_t size);

// Records thread->step, which is being performed. If it synchronises, that takes effect here.
void record_step(struct thread *thread, uint64_t value);

// The same for a plain access. A write's value is not in memory yet, so its record is finished at
// the thread's next hook.
void record_access(struct thread *thread);
void record_finish_write(struct thread *thread);

// Records that thread->step did not get its lock. Only diagnosis needs that.
void record_refusal(struct thread *thread);

// Records something that is no switch point, and that no point can name.
void record_aside(struct thread *thread, enum event_kind kind, const volatile void *object,
                  uintptr_t pc);

// Records a further kind and object of thread->step, under its site and its arrival.
void record_also(struct thread *thread, struct step more, uint64_t value);

void record_fresh_memory(uintptr_t address, size_t size);

struct event step_event(const struct thread *thread, uint32_t context);

// Publishes the context, and adds the signal that the thread is handling.
uint32_t context_in_event(const struct thread *thread, uint32_t context);
