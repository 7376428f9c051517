// What lies at an address.
#pragma once

#include "state/thread.h"

// Up to 8 bytes that the step touches, or UNKNOWN_VALUE where reading might fault.
uint64_t memory_peek(const struct thread *thread, const struct step *step);

// For at most 8 bytes, anywhere. Neither faults.
bool memory_load(const struct thread *thread, const struct step *step, uint64_t *value);
void memory_put_back(const struct thread *thread, const struct step *step, uint64_t value);

bool memory_is_mapped(uintptr_t address);

// False where no other process can have the address mapped.
bool memory_may_be_shared(uintptr_t address);

// Set by the interceptors: names the C library's hidden state at the address, or returns null.
extern const char *(*memory_library_state_at)(uintptr_t address);

// Emits the global, heap block, stack or state of the C library that the address belongs to.
// The caller may know it for another library's state, and name that in at most 16 bytes.
void memory_describe(uintptr_t address, const char *state);

// The same for the value of the step that is emitted next, if that may be a pointer.
void memory_describe_pointee(uint64_t value);
