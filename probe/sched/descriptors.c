#include "sched/descriptors.h"

#include "ipc/client.h"
#include "ipc/processes.h"
#include "sched/timers.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MAX_SLEEP_DESCRIPTORS = 256,
    MAX_KEPT = MAX_LIVE_THREADS,
    // To let a threaded process have more, the kernel takes many milliseconds.
    FIRST_TABLE_SIZE = 64,
};

bool descriptors_touched;

static struct kept {
    const struct thread *thread;
    int descriptor, duplicate;
} kept[MAX_KEPT];
static uint32_t kept_count;

int descriptor_kept_for(const struct thread *thread, int descriptor) {
    for (uint32_t i = 0; i < kept_count; i++)
        if (kept[i].thread == thread && kept[i].descriptor == descriptor) return kept[i].duplicate;
    return descriptor;
}

static struct pollfd watched_by(const struct thread *thread, struct pollfd wanted) {
    return (struct pollfd){descriptor_kept_for(thread, wanted.fd), wanted.events, 0};
}

static bool keeps_any(const struct thread *thread) {
    for (uint32_t i = 0; i < kept_count; i++)
        if (kept[i].thread == thread) return true;
    return false;
}

bool descriptors_ready(const struct thread *thread, struct pollfd *descriptors, size_t count) {
    if (LIKELY(!keeps_any(thread))) return count > 0 && SYS(SYS_poll, descriptors, count, 0) != 0;
    for (size_t i = 0; i < count; i++) {
        struct pollfd one = watched_by(thread, descriptors[i]);
        if (SYS(SYS_poll, &one, 1, 0) != 0) return true;
    }
    return false;
}

static bool awaits_descriptors(const struct thread *thread) {
    return thread->state == THREAD_BLOCKED && !thread->wait.woken && thread->wait.descriptor_count;
}

bool descriptors_wake_ready(void) {
    bool any = false;
    descriptors_touched = false;
    EACH_LIVE(thread) {
        if (awaits_descriptors(thread) &&
            descriptors_ready(thread, thread->wait.descriptors, thread->wait.descriptor_count))
            any = thread->wait.woken = true;
    }
    return any;
}

void descriptors_sleep(uint64_t length) {
    static struct pollfd all[MAX_SLEEP_DESCRIPTORS];
    size_t count = 0;
    EACH_LIVE(thread) {
        if (!awaits_descriptors(thread)) continue;
        for (size_t i = 0; i < thread->wait.descriptor_count && count < MAX_SLEEP_DESCRIPTORS; i++)
            all[count++] = watched_by(thread, thread->wait.descriptors[i]);
    }
    if (length > 0) client_let_sleep();
    struct timespec timeout = to_timespec(length);
    // Threads may share descriptors, so there can be more than a lowered RLIMIT_NOFILE allows.
    if (SYS(SYS_ppoll, all, count, &timeout, NULL, 0) == -EINVAL) sys_sleep(length);
}

static bool is_waiting_for(const struct thread *thread, int descriptor) {
    for (size_t i = 0; thread->state == THREAD_BLOCKED && i < thread->wait.descriptor_count; i++)
        if (thread->wait.descriptors[i].fd == descriptor) return true;
    return false;
}

// The lowest free numbers are left to the program, which may count on getting them.
static int duplicate_high(int descriptor) {
    int lowest = FIRST_TABLE_SIZE - 1;
    while (lowest > FIRST_TABLE_SIZE / 2 && SYS(SYS_fcntl, lowest, F_GETFD) >= 0) lowest--;
    return (int)SYS(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, lowest);
}

static bool has_lost_all_numbers(const struct thread *thread) {
    for (size_t i = 0; i < thread->wait.descriptor_count; i++) {
        int descriptor = thread->wait.descriptors[i].fd;
        if (descriptor >= 0 && descriptor_kept_for(thread, descriptor) == descriptor) return false;
    }
    return true;
}

void descriptors_keep_for_waiters(int descriptor) {
    EACH_LIVE(thread) {
        if (kept_count == MAX_KEPT || !is_waiting_for(thread, descriptor) ||
            descriptor_kept_for(thread, descriptor) != descriptor)
            continue;
        int duplicate = duplicate_high(descriptor);
        if (duplicate < 0) return;
        descriptors_note_duplicate(descriptor, duplicate);
        kept[kept_count++] = (struct kept){thread, descriptor, duplicate};
        // No program waits for a signal in this way, so the wait can be part of a deadlock.
        if (has_lost_all_numbers(thread) && !thread->wait.outside && !processes_are_several())
            thread->wait.object = ANY_DESCRIPTOR;
    }
}

void descriptors_release(const struct thread *thread) {
    for (uint32_t i = kept_count; i > 0; i--) {
        if (thread && kept[i - 1].thread != thread) continue;
        int duplicate = kept[i - 1].duplicate;
        descriptors_note_closing(duplicate, duplicate);
        SYS(SYS_close, duplicate);
    }
}

void descriptors_note_duplicate(int descriptor, int duplicate) {
    descriptors_note_closing(duplicate, duplicate);
    origins_note_duplicate(descriptor, duplicate);
    timer_duplicate(descriptor, duplicate);
}

void descriptors_note_closing(unsigned first, unsigned last) {
    origins_forget(first, last);
    timers_forget(first, last);
    for (uint32_t i = kept_count; i > 0; i--) {
        unsigned duplicate = kept[i - 1].duplicate;
        if (duplicate >= first && duplicate <= last) kept[i - 1] = kept[--kept_count];
    }
    descriptors_touched = true;
}
