// One race for each way in which a kernel can fail without an oops. Each has two commands.
#include <linux/bug.h>
#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/slab.h>

enum { USE_AFTER_FREE = 0, DOUBLE_FREE = 2, WARNING = 4, DEADLOCK = 6, HUNG_TASK = 8 };

struct state {
    long *buffer;
    int is_open, has_ended, has_waiter;
    struct mutex locks[2];
    struct completion end;
};

static void init_state(struct state *state) {
    state->buffer = kzalloc(64, GFP_KERNEL);
    state->is_open = 1;
    mutex_init(&state->locks[0]);
    mutex_init(&state->locks[1]);
    init_completion(&state->end);
}

static noinline long read_buffer(struct state *state) {
    long *buffer = READ_ONCE(state->buffer);

    return buffer ? buffer[1] : 0;
}

static noinline void drop_buffer(struct state *state) {
    long *buffer = READ_ONCE(state->buffer);

    WRITE_ONCE(state->buffer, NULL);
    kfree(buffer);
}

static noinline void use_while_open(struct state *state) {
    if (!READ_ONCE(state->is_open)) return;
    WARN_ON(!READ_ONCE(state->is_open));
}

static noinline void lock_both(struct state *state, int first) {
    mutex_lock(&state->locks[first]);
    mutex_lock(&state->locks[!first]);
    mutex_unlock(&state->locks[!first]);
    mutex_unlock(&state->locks[first]);
}

static noinline void await_end(struct state *state) {
    if (READ_ONCE(state->has_ended)) return;
    WRITE_ONCE(state->has_waiter, 1);
    wait_for_completion(&state->end);
}

static noinline void end(struct state *state) {
    WRITE_ONCE(state->has_ended, 1);
    if (READ_ONCE(state->has_waiter)) complete(&state->end);
}

static long run_command(struct state *state, unsigned long command) {
    switch (command) {
    case USE_AFTER_FREE:
        return read_buffer(state);
    case USE_AFTER_FREE + 1:
    case DOUBLE_FREE:
    case DOUBLE_FREE + 1:
        drop_buffer(state);
        break;
    case WARNING:
        use_while_open(state);
        break;
    case WARNING + 1:
        WRITE_ONCE(state->is_open, 0);
        break;
    case DEADLOCK:
    case DEADLOCK + 1:
        lock_both(state, command - DEADLOCK);
        break;
    case HUNG_TASK:
        await_end(state);
        break;
    default:
        end(state);
    }
    return 0;
}

#include "device.h"
