// poll, select and epoll. The wait is modelled, and the real call then returns at once.
#pragma once

#include "core/scheduler.h"

// Waits until one of the descriptors is ready.
enum wait_result await_descriptors(struct thread *thread, struct pollfd *descriptors, size_t count,
                                   uint64_t deadline, unsigned flags);
