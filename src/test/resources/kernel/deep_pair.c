// The shape of RAProducer's Figure 7. The access that crashes is in no trace until an earlier
// pair has been put in the other order.
// expect: crash
#include <linux/spinlock.h>

enum { CHANGE_CLOCK, CANCEL };

struct clock {
    long cancelled;
};

struct state {
    spinlock_t lock;
    bool might_cancel;
    struct clock *clock;
    struct clock clocks[2];
};

static void init_state(struct state *timer) {
    spin_lock_init(&timer->lock);
    timer->clock = &timer->clocks[0];
}

static noinline void change_clock(struct state *timer) {
    timer->might_cancel = true; // RACE
    barrier();
    timer->clock = NULL; // RACE
    barrier();
    timer->clock = &timer->clocks[1]; // RACE
    barrier();
    timer->might_cancel = false; // RACE
}

static noinline void cancel(struct state *timer) {
    if (!timer->might_cancel) return; // RACE
    barrier();
    timer->clock->cancelled++; // RACE
}

static long run_command(struct state *timer, unsigned long command) {
#ifdef CORRECTED
    spin_lock(&timer->lock);
#endif
    if (command == CHANGE_CLOCK)
        change_clock(timer);
    else
        cancel(timer);
#ifdef CORRECTED
    spin_unlock(&timer->lock);
#endif
    return 0;
}

#include "device.h"
