#include "sched/timers.h"

#include "base/kill.h"
#include "ipc/clock.h"
#include "sched/descriptors.h"
#include "sched/kernel_blocked.h"
#include "sched/points.h"

#include <sys/mman.h>

enum { MAX_TIMERS = 4096, MAX_TIMER_DESCRIPTORS = 4 * MAX_TIMERS };

// Far from the program's mappings, whose addresses should not depend on these.
#define TIMER_PAGES 0x380000000000

uint64_t timers_deadline = NEVER;

static struct entry {
    int descriptor;
    struct timer *timer;
} entries[MAX_TIMER_DESCRIPTORS];
static uint32_t entry_count, timer_count, timers_made;

bool timer_add(int descriptor, clockid_t clock) {
    timers_forget(descriptor, descriptor);
    if (timer_count == MAX_TIMERS || entry_count == MAX_TIMER_DESCRIPTORS) return false;
    long page = SYS(SYS_mmap, TIMER_PAGES + (uintptr_t)timers_made++ * PAGE, PAGE,
                    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page < 0) return false;
    *(struct timer *)page = (struct timer){clock, NEVER, 0};
    entries[entry_count++] = (struct entry){descriptor, (struct timer *)page};
    timer_count++;
    return true;
}

struct timer *timer_find(int descriptor) {
    for (uint32_t i = 0; i < entry_count; i++)
        if (entries[i].descriptor == descriptor) return entries[i].timer;
    return NULL;
}

void timer_duplicate(int descriptor, int duplicate) {
    struct timer *timer = timer_find(descriptor);
    if (timer && entry_count < MAX_TIMER_DESCRIPTORS)
        entries[entry_count++] = (struct entry){duplicate, timer};
}

static bool has_descriptor(const struct timer *timer) {
    for (uint32_t i = 0; i < entry_count; i++)
        if (entries[i].timer == timer) return true;
    return false;
}

void timers_forget(unsigned first, unsigned last) {
    for (uint32_t i = entry_count; i > 0; i--) {
        struct entry entry = entries[i - 1];
        if ((unsigned)entry.descriptor < first || (unsigned)entry.descriptor > last) continue;
        entries[i - 1] = entries[--entry_count];
        if (has_descriptor(entry.timer)) continue;
        SYS(SYS_munmap, entry.timer, PAGE);
        timer_count--;
    }
}

bool alarm_claim(uint64_t now) {
    uint64_t deadline = LOAD(channel->watch.alarm_deadline);
    if (!deadline || deadline > now) return false;
    uint64_t interval = channel->watch.alarm_interval;
    return COMPARE_AND_SWAP(channel->watch.alarm_deadline, deadline,
                            interval && interval != NEVER ? now + interval : 0);
}

void timers_fire(void) {
    uint64_t now = clock_now();
    if (alarm_claim(now)) {
        // A thread that has only just been created must first be able to defer.
        await_signal_delivery();
        kill_process(SYS(SYS_getpid), SIGALRM);
        await_signal_delivery();
        descriptors_touched = true;
        // The kernel has chosen its thread, and the others have waited in vain.
        EACH_LIVE(thread)
        if (points_signal(thread) == SIGALRM) thread->points.awaits_signal = false;
    }
    timers_deadline = channel->watch.alarm_deadline ? channel->watch.alarm_deadline : NEVER;
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        struct timer *timer = entry->timer;
        if (timer->deadline <= now) {
            uint64_t count = timer->interval ? (now - timer->deadline) / timer->interval + 1 : 1;
            bool repeats = timer->interval && timer->interval != NEVER;
            timer->deadline = repeats ? timer->deadline + count * timer->interval : NEVER;
            SYS(SYS_write, entry->descriptor, &count, sizeof count);
            descriptors_touched = true;
        }
        timers_deadline = MIN(timers_deadline, timer->deadline);
    }
}
