// Partial order sampling (Yuan et al., 2018). Each step draws a priority, and draws again when a
// step that conflicts with it is taken.
#include "sched/policy.h"

static struct thread *pick(struct candidates candidates) {
    struct thread *chosen = priority_highest(candidates);
    priority_redraw_conflicting(candidates, chosen);
    return chosen;
}

DEFINE_POLICY(POS, .preempt = priority_draw, .pick = pick);
