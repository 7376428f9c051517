// The shape of RAProducer's Figure 1. The version may change only while there is no ring, and
// matters only between set-up and teardown, so two racing pairs must be ordered together.
// expect: crash
#include <linux/bug.h>
#include <linux/errno.h>
#include <linux/mutex.h>

enum { SET_RING, CLOSE_RING, DOWNGRADE };

struct state {
    struct mutex lock;
    int version;
    int has_ring;
    int timer_armed;
};

static void init_state(struct state *socket) {
    mutex_init(&socket->lock);
    socket->version = 3;
}

static noinline long set_ring(struct state *socket) {
    mutex_lock(&socket->lock);
    if (socket->version == 3) socket->timer_armed = 1; // RACE
    barrier();
    socket->has_ring = 1; // RACE
    mutex_unlock(&socket->lock);
    return 0;
}

static noinline long close_ring(struct state *socket) {
    mutex_lock(&socket->lock);
    if (socket->version == 3) socket->timer_armed = 0; // RACE
    mutex_unlock(&socket->lock);
    BUG_ON(socket->timer_armed);
    return 0;
}

static noinline long downgrade(struct state *socket) {
    if (socket->has_ring) return -EBUSY; // RACE
    barrier();
    socket->version = 1; // RACE
    return 0;
}

static long run_command(struct state *socket, unsigned long command) {
    long result;

    if (command == SET_RING) return set_ring(socket);
    if (command == CLOSE_RING) return close_ring(socket);
#ifdef CORRECTED
    mutex_lock(&socket->lock);
#endif
    result = downgrade(socket);
#ifdef CORRECTED
    mutex_unlock(&socket->lock);
#endif
    return result;
}

#include "device.h"
