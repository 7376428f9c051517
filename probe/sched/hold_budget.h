// Limits the work that other threads do during holds: they may loop until a held one goes on.
#pragma once

#include "ipc/clock.h"

struct hold_budget {
    uint64_t spent, work_then;
    bool had_holds;
};

// Charges the work since the last call, if a thread was held then. True if one still is, and the
// plan's limit is passed.
static inline bool hold_budget_runs_out(struct hold_budget *budget, bool has_holds) {
    uint64_t work = work_done();
    if (budget->had_holds) budget->spent += work - budget->work_then;
    budget->work_then = work;
    budget->had_holds = has_holds;
    return has_holds && budget->spent > channel->plan.hold_work;
}
