// The kernel's ways of sharing data without a common mutex, each used correctly. RCU is not
// among them, because its functions serve only modules under the GPL.
// expect: nothing
#include <linux/percpu.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

struct state {
    spinlock_t lock;
    rwlock_t table_lock;
    struct rw_semaphore semaphore;
    seqlock_t clock_lock;
    atomic_t uses;
    unsigned long flags;
    long tried, table, size, seconds, nanoseconds;
};

static DEFINE_PER_CPU(long, events);

static void init_state(struct state *state) {
    spin_lock_init(&state->lock);
    rwlock_init(&state->table_lock);
    init_rwsem(&state->semaphore);
    seqlock_init(&state->clock_lock);
}

static noinline void count_event(void) {
    unsigned long flags;
    long *count;

    local_irq_save(flags);
    count = this_cpu_ptr(&events);
    *count += 1;
    local_irq_restore(flags);
}

static void on_timer(struct timer_list *timer) { count_event(); }

static noinline void count_in_interrupt(void) {
    struct timer_list timer;

    timer_setup_on_stack(&timer, on_timer, TIMER_PINNED);
    mod_timer(&timer, jiffies + 1);
    while (timer_pending(&timer)) schedule_timeout_uninterruptible(1);
    timer_delete_sync(&timer);
    destroy_timer_on_stack(&timer);
}

static noinline long read_all(struct state *state) {
    unsigned int sequence;
    long sum;

    do {
        sequence = read_seqbegin(&state->clock_lock);
        sum = state->seconds + state->nanoseconds;
    } while (read_seqretry(&state->clock_lock, sequence));
    read_lock(&state->table_lock);
    sum += state->table;
    read_unlock(&state->table_lock);
    down_read(&state->semaphore);
    sum += state->size;
    up_read(&state->semaphore);
    return sum;
}

static noinline void write_all(struct state *state) {
    write_seqlock(&state->clock_lock);
    state->seconds++;
    state->nanoseconds = 5;
    write_sequnlock(&state->clock_lock);
    write_lock(&state->table_lock);
    state->table++;
    write_unlock(&state->table_lock);
    down_write(&state->semaphore);
    state->size++;
    up_write(&state->semaphore);
}

static long run_command(struct state *state, unsigned long command) {
    atomic_inc(&state->uses);
    set_bit(command, &state->flags);
    if (spin_trylock(&state->lock)) {
        state->tried++;
        spin_unlock(&state->lock);
    }
    count_event();
    count_in_interrupt();
    if (command) write_all(state);
    return read_all(state) < 0;
}

// A free at the close would be a candidate, because a join need not enter the kernel.
#define KEEPS_STATE
#include "device.h"
