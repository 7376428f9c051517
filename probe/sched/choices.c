#include "sched/choices.h"

#include "base/choice.h"
#include "sched/replay.h"

uint32_t choice_asked(const struct thread *thread, enum choice_kind kind) {
    return choice_option_of(replay_is_playing() ? replay_choice(thread, kind)
                                                : point_rules_choice(&thread->points, kind));
}

void choice_make(struct thread *thread, enum choice_kind kind, uint32_t option) {
    thread->step.choice = choice_with(kind, option);
    replay_save_choice(thread, thread->step.choice);
}
