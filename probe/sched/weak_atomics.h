// Atomics in a run that follows memory orders. Memory always holds the newest value: the hook does
// the real operation, and these say what the program gets to see of it.
#pragma once

#include "state/store_history.h"

// The thread's step is the atomic, and `orders` are its atomic_orders as declared.

atomic_value weak_load(struct thread *thread, uint32_t orders, atomic_value newest);

// A store or an update has replaced `old`.
void weak_write(struct thread *thread, enum atomic_kind kind, uint32_t orders, atomic_value old,
                atomic_value value);

// Returns whether it is to write. `value` goes in as the newest, and comes out as the one read.
bool weak_compare(struct thread *thread, uint32_t orders, atomic_value *value,
                  atomic_value expected, atomic_value wanted);

void weak_fence(struct thread *thread, uint32_t orders, uintptr_t pc);

// The thread's step is a call on a futex. The kernel fences, and then looks at the word or its
// waiters.
void weak_futex(struct thread *thread);
