#include "core/timers.h"

#include "core/away.h"
#include "core/clock.h"
#include "core/descriptors.h"

enum { MAX_TIMERS = 4096 };

uint64_t timers_deadline = NEVER;

static struct timer timers[MAX_TIMERS];
static uint32_t timer_count;

struct timer *timer_add(int descriptor, clockid_t clock) {
    timer_remove(descriptor);
    if (timer_count == MAX_TIMERS) return NULL;
    timers[timer_count] = (struct timer){descriptor, clock, NEVER, 0};
    return &timers[timer_count++];
}

struct timer *timer_find(int descriptor) {
    for (uint32_t i = 0; i < timer_count; i++)
        if (timers[i].descriptor == descriptor) return &timers[i];
    return NULL;
}

void timer_remove(int descriptor) {
    struct timer *timer = timer_find(descriptor);
    if (timer) *timer = timers[--timer_count];
}

bool alarm_claim(uint64_t now) {
    uint64_t deadline = LOAD(channel->watch.alarm_deadline);
    if (!deadline || deadline > now) return false;
    uint64_t interval = channel->watch.alarm_interval;
    return __atomic_compare_exchange_n(&channel->watch.alarm_deadline, &deadline,
                                       interval ? now + interval : 0, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

void timers_fire(void) {
    uint64_t now = clock_now();
    if (alarm_claim(now)) {
        SYS(SYS_kill, SYS(SYS_getpid), SIGALRM);
        await_signal_delivery();
    }
    timers_deadline = channel->watch.alarm_deadline ? channel->watch.alarm_deadline : NEVER;
    for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
        if (timer->deadline <= now) {
            uint64_t count = timer->interval ? (now - timer->deadline) / timer->interval + 1 : 1;
            timer->deadline = timer->interval ? timer->deadline + count * timer->interval : NEVER;
            SYS(SYS_write, timer->descriptor, &count, sizeof count);
            descriptors_touched = true;
        }
        timers_deadline = MIN(timers_deadline, timer->deadline);
    }
}
