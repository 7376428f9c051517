#include "kernel/plugin/deferred.h"

enum { MAX_TIMERS = 64 };

// In struct timer_list and struct hrtimer. They have not moved since Linux 4.2.
enum { TIMER_LINK = 8, TIMER_EXPIRY = 16, HRTIMER_STATE = 56, HRTIMER_IS_QUEUED = 1 };

// The latest ones.
static struct timer {
    uint64_t address;
    bool is_high_resolution;
    bool was_freed; // while it was set
} timers[MAX_TIMERS];
static uint32_t timer_count;

void deferred_begin_run(void) { timer_count = 0; }

// WORK_CPU_UNBOUND is NR_CPUS. QEMU loads the registers only after a block's first callback.
void deferred_move_work(struct cpu *cpu) {
    uint64_t *wanted = (uint64_t *)&cpu->registers->general[RDI];
    if ((uint32_t)*wanted >= GUEST_CPUS) *wanted = QUEUED_WORK_CPU;
}

void deferred_note_timer(uint64_t timer, bool is_high_resolution) {
    timers[timer_count++ % MAX_TIMERS] = (struct timer){timer, is_high_resolution, false};
}

static bool is_due(struct cpu *cpu, const struct timer *timer, uint32_t ticks) {
    if (!timer->address || timer->was_freed) return timer->was_freed;
    if (timer->is_high_resolution)
        return ticks == UINT32_MAX &&
               (machine_word_at(cpu, timer->address + HRTIMER_STATE) & HRTIMER_IS_QUEUED);
    uint64_t link = machine_word_at(cpu, timer->address + TIMER_LINK);
    uint64_t left = machine_word_at(cpu, timer->address + TIMER_EXPIRY) -
                    machine_word_at(cpu, channel->layout.jiffies);
    return link && (int64_t)left <= ticks;
}

bool deferred_has_timer(struct cpu *cpu, uint32_t ticks) {
    for (uint32_t i = 0; i < MIN(timer_count, MAX_TIMERS); i++)
        if (is_due(cpu, &timers[i], ticks)) return true;
    return false;
}

void deferred_note_free(struct cpu *cpu, uint64_t block, uint32_t size) {
    for (struct timer *timer = timers; timer < timers + MIN(timer_count, MAX_TIMERS); timer++) {
        if (timer->address - block >= size) continue;
        timer->was_freed = is_due(cpu, timer, UINT32_MAX);
        timer->address = 0;
    }
}
