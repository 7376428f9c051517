// poll, select, epoll and sigsuspend. The wait is modelled, and the real call then returns at once.
#pragma once

#include "sched/waits.h"

// Waits until one of the descriptors is ready. If another thread closes one meanwhile, the caller
// must then call descriptors_release, or begin_call_on.
enum wait_result await_descriptors(struct thread *thread, struct pollfd *descriptors, size_t count,
                                   uint64_t deadline, unsigned flags);

// The descriptor for the real call that follows a wait for one file, which may have been closed.
struct awaited_file {
    int descriptor, cancel_state;
    bool is_kept;
};

// Leaves the probe. The descriptor is valid until end_call_on.
struct awaited_file begin_call_on(struct thread *thread, int descriptor, enum wait_result result);
void end_call_on(struct awaited_file file);
