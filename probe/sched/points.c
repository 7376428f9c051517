#include "sched/points.h"

#include "base/choice.h"
#include "ipc/clock.h"
#include "state/modules.h"

static struct {
    uint64_t arrivals;
    bool taken, done;
} progress[MAX_POINTS];

static uint64_t work_mark, work_during_holds;
static bool had_holds;

static const struct point *point_at(uint32_t index) { return &channel->points[index]; }

static bool has_next(uint32_t index) {
    return index + 1 < channel->plan.point_count &&
           point_at(index + 1)->chain == point_at(index)->chain;
}

static bool has_previous(uint32_t index) { return index > 0 && has_next(index - 1); }

static bool is_at(const struct thread *thread, uint32_t index) {
    for (uint32_t i = 0; i < thread->point_count; i++)
        if (thread->points[i] == index) return true;
    return false;
}

static bool can_meet(const struct thread *a, const struct thread *b) {
    return !step_is_access(&a->step) || !step_is_access(&b->step) ||
           steps_overlap(&a->step, &b->step);
}

static struct thread *pending_at(uint32_t index, const struct thread *partner, bool must_meet) {
    EACH_LIVE(thread) {
        if (thread != partner && is_at(thread, index) && (!must_meet || can_meet(thread, partner)))
            return thread;
    }
    return NULL;
}

static bool in_context(const struct thread *thread, const struct point *point) {
    uint32_t depth = thread->depth;
    for (uint64_t i = 0; i < point->caller_count; i++) {
        if (depth == 0) return false;
        if (site_of(thread->frames[--depth].caller) != point->callers[i]) return false;
    }
    return true;
}

// Once one side of a meeting stands, only an arrival at the same memory can be the other side.
static bool misses_partner(const struct thread *thread, uint32_t index) {
    uint32_t partner;
    if ((point_at(index)->flags & POINT_MEET) && has_next(index)) {
        partner = index + 1;
    } else if (has_previous(index) && (point_at(index - 1)->flags & POINT_MEET)) {
        partner = index - 1;
    } else {
        return false;
    }
    return pending_at(partner, thread, false) && !pending_at(partner, thread, true);
}

// A point for every thread leaves out a thread that the same chain names.
static bool is_named_in_chain(const struct thread *thread, uint32_t index) {
    return (has_previous(index) && point_at(index - 1)->thread == thread->name) ||
           (has_next(index) && point_at(index + 1)->thread == thread->name);
}

static bool matches(const struct thread *thread, uint32_t index) {
    const struct point *point = point_at(index);
    if (point->thread ? point->thread != thread->name : is_named_in_chain(thread, index))
        return false;
    if (++progress[index].arrivals < point->nth || !in_context(thread, point)) return false;
    if (point->choice && !choice_is_made_at(point->choice, thread->step.kind)) return false;
    if (point->flags & POINT_EVERY) return true;
    return !progress[index].taken && !misses_partner(thread, index);
}

void points_arrive(struct thread *thread, const struct site *site) {
    for (uint32_t link = site->first_point; link; link = next_point_at_site[link - 1]) {
        uint32_t index = link - 1;
        if (progress[index].done || thread->point_count == MAX_POINTS_AT_ONCE) continue;
        if (!matches(thread, index)) continue;
        progress[index].taken = true;
        thread->points[thread->point_count++] = index;
    }
}

static bool holds_at(const struct thread *thread, uint32_t index) {
    if (progress[index].done) return false;
    if (point_at(index)->flags & POINT_LAST) return true;
    for (uint32_t earlier = index; has_previous(earlier); earlier--)
        if (!progress[earlier - 1].done && !is_at(thread, earlier - 1)) return true;
    return (point_at(index)->flags & POINT_MEET) && has_next(index) && !progress[index + 1].done &&
           !pending_at(index + 1, thread, true);
}

// The point that holds the thread, plus 1; or 0.
static uint32_t holding_point(const struct thread *thread) {
    if (thread->state != THREAD_READY) return 0;
    for (uint32_t i = thread->point_count; i > 0; i--)
        if (holds_at(thread, thread->points[i - 1])) return thread->points[i - 1] + 1;
    return 0;
}

bool points_hold(const struct thread *thread) { return holding_point(thread) != 0; }

bool points_hold_any(void) {
    EACH_LIVE(thread) if (points_hold(thread)) return true;
    return false;
}

bool points_are_urgent(const struct thread *thread) {
    for (uint32_t i = 0; i < thread->point_count; i++) {
        uint32_t index = thread->points[i];
        if ((point_at(index)->flags & POINT_MEET) && !progress[index].done) return true;
    }
    return false;
}

uint32_t points_choice(const struct thread *thread, enum choice_kind kind) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < thread->point_count; i++) {
        uint32_t choice = point_at(thread->points[i])->choice;
        if (choice && choice_kind_of(choice) == kind && (!found || choice < found)) found = choice;
    }
    return found;
}

struct thread *points_pass(struct thread *thread) {
    struct thread *follower = NULL;
    for (uint32_t i = 0; i < thread->point_count; i++) {
        uint32_t index = thread->points[i];
        // Where both sides of a meeting are one site, this thread has played only the first.
        bool played_previous = has_previous(index) && is_at(thread, index - 1) &&
                               (point_at(index - 1)->flags & POINT_MEET);
        if (played_previous) continue;
        if (!progress[index].done && has_next(index) &&
            (point_at(index + 1)->flags & POINT_AT_ONCE)) {
            follower = pending_at(index + 1, thread, true);
        }
        progress[index].done = true;
    }
    thread->point_count = 0;
    return follower;
}

// Later chains refine earlier ones, so they yield first; within a chain, the earliest point does.
static struct thread *first_to_yield(uint32_t *index) {
    struct thread *found = NULL;
    EACH_LIVE(thread) {
        uint32_t link = holding_point(thread);
        if (!link) continue;
        uint64_t chain = point_at(link - 1)->chain;
        if (!found || chain > point_at(*index)->chain ||
            (chain == point_at(*index)->chain && link - 1 < *index)) {
            found = thread;
            *index = link - 1;
        }
    }
    return found;
}

void points_release_one(void) {
    uint32_t index = 0;
    struct thread *thread = first_to_yield(&index);
    if (!thread) return;
    uint64_t flags = point_at(index)->flags;
    if (!(flags & POINT_LAST)) channel->tally.broken_holds++;
    if (!(flags & POINT_EVERY)) {
        progress[index].done = true;
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < thread->point_count; i++)
        if (point_at(thread->points[i])->chain != point_at(index)->chain)
            thread->points[kept++] = thread->points[i];
    thread->point_count = kept;
}

void points_charge_work(void) {
    if (!channel->plan.point_count) return;
    uint64_t work = work_done();
    if (had_holds) work_during_holds += work - work_mark;
    work_mark = work;
    uint32_t index = 0;
    had_holds = first_to_yield(&index) != NULL;
    if (!had_holds || work_during_holds <= channel->plan.hold_work) return;
    work_during_holds = channel->plan.hold_work / 2;
    channel->tally.broken_holds++;
    while (has_previous(index)) index--;
    do progress[index].done = true;
    while (has_next(index++));
}
