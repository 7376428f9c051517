// One call spins in traced code until another has come.
// expect: nothing
#include <linux/atomic.h>
#include <asm/processor.h>

enum { WAIT, ARRIVE };

struct state {
    atomic_t arrivals;
};

static void init_state(struct state *meeting) { atomic_set(&meeting->arrivals, 0); }

static long run_command(struct state *meeting, unsigned long command) {
    atomic_inc(&meeting->arrivals);
    while (command == WAIT && atomic_read(&meeting->arrivals) < 2) cpu_relax();
    return 0;
}

#include "device.h"
