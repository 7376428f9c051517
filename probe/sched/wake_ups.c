#include "sched/wake_ups.h"

#include "sched/choices.h"
#include "sched/systematic.h"
#include "sched/waits.h"

// A wait can be put ahead of all others, so that two can end in either order. Three cannot.
static uint32_t ways_to_wake(const struct thread *thread) {
    uint32_t waiters = waiters_on((const void *)thread->step.address);
    bool is_of_first = false;
    EACH_LIVE(other)
    is_of_first |= other->state == THREAD_BLOCKED && other->wait.is_ahead && !other->wait.woken;
    if (waiters > 1 || (waiters && is_of_first)) channel_note_obstacle(OBSTACLE_ANY);
    return (uint32_t)(live_count > 1) << WAKE_SPURIOUSLY | (uint32_t)(waiters > 0) << WAKE_FIRST;
}

uint32_t choose_wake_up(struct thread *thread) {
    uint32_t option = is_systematic
                          ? systematic_option(thread, CHOICE_WAKE_UP, ways_to_wake(thread))
                          : choice_asked(thread, CHOICE_WAKE_UP);
    if (option) choice_make(thread, CHOICE_WAKE_UP, option);
    return option;
}
