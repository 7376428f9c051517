// Barriers. A real one is used only where another process may share it.
#pragma once

#include "state/thread.h"

// glibc destroys a barrier only once its round is complete. The thread is inside the probe.
void outwait_round(struct thread *thread, const void *barrier);
