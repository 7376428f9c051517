// Initialising or destroying a lock, condition, semaphore or barrier writes all of it.
#pragma once

#include "state/thread.h"

// Takes the step, and enters the probe again to outwait the object's users; null if not controlled.
struct thread *enter_to_destroy(const void *object, size_t size, uintptr_t pc);
