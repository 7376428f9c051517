// The shape of CONZZER's Figure 1. A transaction ends many times under the lock and once, from
// another caller, without it, while the log is closed and opened again.
// expect: crash
#include <linux/mutex.h>

enum { COMMIT, COMMIT_LAZILY, REMOUNT };

struct log {
    long transactions;
};

struct state {
    struct mutex lock;
    struct log *log;
    struct log on_disk;
};

static void init_state(struct state *volume) {
    mutex_init(&volume->lock);
    volume->log = &volume->on_disk;
}

static __attribute__((noipa)) void end_transaction(struct state *volume) {
    volume->log->transactions++; // RACE
}

static noinline void commit(struct state *volume) {
    mutex_lock(&volume->lock);
    end_transaction(volume);
    mutex_unlock(&volume->lock);
}

static noinline void commit_lazily(struct state *volume) {
#ifdef CORRECTED
    mutex_lock(&volume->lock);
#endif
    end_transaction(volume);
    barrier();
#ifdef CORRECTED
    mutex_unlock(&volume->lock);
#endif
}

static noinline void remount(struct state *volume) {
    mutex_lock(&volume->lock);
    volume->log = NULL; // RACE
    barrier();
    volume->log = &volume->on_disk; // RACE
    mutex_unlock(&volume->lock);
}

static long run_command(struct state *volume, unsigned long command) {
    if (command == COMMIT)
        commit(volume);
    else if (command == COMMIT_LAZILY)
        commit_lazily(volume);
    else
        remount(volume);
    return 0;
}

#include "device.h"
