// A call queues work or sets a timer, and only then makes ready what that needs. The kernel would
// run either on the caller's own CPU.
// expect: crash
#include <linux/completion.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

enum { QUEUE_WORK, SET_TIMER };

struct state {
    struct work_struct work;
    struct timer_list timer;
    struct completion done;
    long *counter;
    long count;
};

static void count_in_work(struct work_struct *work) {
    struct state *device = container_of(work, struct state, work);

    ++*device->counter;
    complete(&device->done);
}

static void count_in_timer(struct timer_list *timer) {
    struct state *device = container_of(timer, struct state, timer);

    ++*device->counter;
    complete(&device->done);
}

static void init_state(struct state *device) {
    INIT_WORK(&device->work, count_in_work);
    init_completion(&device->done);
    timer_setup(&device->timer, count_in_timer, 0);
}

static long run_command(struct state *device, unsigned long command) {
#ifdef CORRECTED
    device->counter = &device->count;
#endif
    if (command == QUEUE_WORK)
        schedule_work(&device->work);
    else
        mod_timer(&device->timer, jiffies + msecs_to_jiffies(40));
#ifndef CORRECTED
    device->counter = &device->count;
#endif
    wait_for_completion(&device->done);
    return 0;
}

#include "device.h"
