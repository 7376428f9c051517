#include "sched/choices.h"

#include "base/choice.h"
#include "sched/replay.h"

uint32_t choose_option(struct thread *thread, enum choice_kind kind) {
    uint32_t choice = replay_is_playing() ? replay_choice(thread, kind)
                                          : point_rules_choice(&thread->points, kind);
    if (choice) replay_save_choice(thread, choice);
    thread->step.choice = choice;
    return choice_option_of(choice);
}
