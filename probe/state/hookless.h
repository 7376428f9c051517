// Synchronisation that has no hook: assembly, prebuilt code, and calls that are not modelled.
//
// Deadheat reads the machine code, and marks each hook that can be the first after such code. A
// thread gathers the marks that it passes, and they take effect before its next step, and so before
// any other thread runs.
#pragma once

#include "state/thread.h"

// Waits until Deadheat has read every loaded module.
void hookless_refresh(void);

// These do not need the turn. The addresses are return addresses.
void hookless_enter_function(struct thread *thread, uintptr_t pc, uintptr_t caller);
void hookless_leave_function(struct thread *thread, uintptr_t pc, uintptr_t caller);

// Whether the thread comes to this hook with nothing to take effect. If so, it has passed the hook.
bool hookless_passes_over(struct thread *thread, uintptr_t pc);

// The thread comes to a hook, which announces an access or does not.
void hookless_arrive(struct thread *thread, uintptr_t pc, bool is_access);
