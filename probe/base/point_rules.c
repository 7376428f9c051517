#include "base/point_rules.h"

#include "base/choice.h"
#include "base/sys.h"

uint16_t next_point_at_site[MAX_POINTS];

struct point_progress *progress_across_processes;

static struct point_progress own_progress[MAX_POINTS];
static const struct point *points;
static uint32_t point_count;

void point_rules_load(const struct point *planned, uint32_t count) {
    points = planned;
    point_count = count;
    fill_bytes(own_progress, 0, count * sizeof *own_progress);
}

static bool has(uint32_t index, enum point_flag flag) { return points[index].flags & flag; }

static struct point_progress *progress_of(uint32_t index) {
    return &(has(index, POINT_ACROSS_PROCESSES) ? progress_across_processes : own_progress)[index];
}

static bool has_next(uint32_t index) {
    return index + 1 < point_count && points[index + 1].chain == points[index].chain;
}

static bool has_previous(uint32_t index) { return index > 0 && has_next(index - 1); }

static bool leads_rendezvous(uint32_t index) { return has(index, POINT_MEET) && has_next(index); }

static bool follows_rendezvous(uint32_t index) { return index > 0 && leads_rendezvous(index - 1); }

bool point_rules_is_at(const struct pending_points *thread, uint32_t index) {
    for (uint32_t i = 0; i < thread->count; i++)
        if (thread->indices[i] == index) return true;
    return false;
}

static struct pending_points *other_at(uint32_t index, const struct pending_points *thread,
                                       bool must_meet) {
    uint32_t cursor = 0;
    for (struct pending_points *other; (other = points_next_thread(&cursor));)
        if (other != thread && point_rules_is_at(other, index) &&
            (!must_meet || points_can_meet(other, thread)))
            return other;
    return NULL;
}

bool point_rules_has_met(const struct pending_points *thread, uint32_t index) {
    return leads_rendezvous(index) && other_at(index + 1, thread, true);
}

// Once one side of a rendezvous is pending, only an arrival at the same memory can be the other.
// Where both sides name the same threads, one of those must not take both.
static bool misses_partner(const struct pending_points *thread, uint32_t index,
                           bool is_name_shared) {
    if (!leads_rendezvous(index) && !follows_rendezvous(index)) return false;
    uint32_t partner = leads_rendezvous(index) ? index + 1 : index - 1;
    return (is_name_shared && point_rules_is_at(thread, partner)) ||
           (other_at(partner, thread, false) && !other_at(partner, thread, true));
}

// A point for any thread leaves out the one thread that a neighbour in its chain names.
static bool is_for(uint32_t index, struct arrival arrival) {
    if (points[index].thread) return points[index].thread == arrival.name;
    bool is_named = (has_previous(index) && points[index - 1].thread == arrival.name) ||
                    (has_next(index) && points[index + 1].thread == arrival.name);
    return !is_named || arrival.is_name_shared;
}

static bool matches(const struct pending_points *thread, uint32_t index, struct arrival arrival) {
    const struct point *point = &points[index];
    if (!is_for(index, arrival)) return false;
    progress_of(index)->arrivals++;
    if (progress_of(index)->arrivals < point->nth || !points_is_in_context(thread, point))
        return false;
    if (point->choice && !choice_is_made_at(point->choice, arrival.kind)) return false;
    if (has(index, POINT_EVERY)) return true;
    return !progress_of(index)->is_taken && !misses_partner(thread, index, arrival.is_name_shared);
}

void point_rules_arrive(struct pending_points *thread, struct arrival arrival) {
    for (uint32_t link = arrival.first_point; link; link = next_point_at_site[link - 1]) {
        uint32_t index = link - 1;
        if (progress_of(index)->is_done || thread->count == MAX_POINTS_AT_ONCE) continue;
        if (!matches(thread, index, arrival)) continue;
        progress_of(index)->is_taken = true;
        thread->indices[thread->count++] = index;
    }
}

static bool holds_at(const struct pending_points *thread, uint32_t index) {
    if (progress_of(index)->is_done) return false;
    if (has(index, POINT_LAST)) return true;
    if (thread->awaits_signal && choice_kind_of(points[index].choice) == CHOICE_SIGNAL) return true;
    for (uint32_t earlier = index; has_previous(earlier); earlier--)
        if (!progress_of(earlier - 1)->is_done && !point_rules_is_at(thread, earlier - 1))
            return true;
    return leads_rendezvous(index) && !progress_of(index + 1)->is_done &&
           !point_rules_has_met(thread, index);
}

// The last of its points that holds the thread, plus 1; or 0.
static uint32_t holding_point(const struct pending_points *thread) {
    for (uint32_t i = thread->count; i > 0; i--)
        if (holds_at(thread, thread->indices[i - 1])) return thread->indices[i - 1] + 1;
    return 0;
}

// Later chains refine earlier ones, so they yield first; within a chain, the earliest point does.
uint64_t point_rules_hold_rank(const struct pending_points *thread) {
    uint32_t link = holding_point(thread);
    return link ? (points[link - 1].chain + 1) * MAX_POINTS - (link - 1) : 0;
}

bool point_rules_is_held_briefly(const struct pending_points *thread) {
    uint32_t link = holding_point(thread);
    return link && has(link - 1, POINT_BRIEF);
}

bool point_rules_is_urgent(const struct pending_points *thread) {
    for (uint32_t i = 0; i < thread->count; i++) {
        uint32_t index = thread->indices[i];
        if (has(index, POINT_MEET) && !progress_of(index)->is_done) return true;
    }
    return false;
}

uint32_t point_rules_choice(const struct pending_points *thread, enum choice_kind kind) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < thread->count; i++) {
        uint32_t choice = points[thread->indices[i]].choice;
        if (choice && choice_kind_of(choice) == kind && (!found || choice < found)) found = choice;
    }
    return found;
}

struct pending_points *point_rules_pass(struct pending_points *thread) {
    struct pending_points *follower = NULL;
    for (uint32_t i = 0; i < thread->count; i++) {
        uint32_t index = thread->indices[i];
        // A thread that matches both sides of a rendezvous has passed only the first.
        if (follows_rendezvous(index) && point_rules_is_at(thread, index - 1)) continue;
        if (!progress_of(index)->is_done && has_next(index) && has(index + 1, POINT_AT_ONCE))
            follower = other_at(index + 1, thread, true);
        // A choice for every arrival is never done.
        progress_of(index)->is_done |= !(points[index].choice && has(index, POINT_EVERY));
    }
    thread->count = 0;
    return follower;
}

bool point_rules_give_up(struct pending_points *thread, bool is_whole_chain) {
    uint32_t index = holding_point(thread) - 1;
    if (is_whole_chain) {
        for (uint32_t i = 0; i < point_count; i++)
            progress_of(i)->is_done |= points[i].chain == points[index].chain;
    } else if (has(index, POINT_EVERY)) {
        // Only this thread leaves the chain. The point goes on holding the others.
        uint32_t kept = 0;
        for (uint32_t i = 0; i < thread->count; i++)
            if (points[thread->indices[i]].chain != points[index].chain)
                thread->indices[kept++] = thread->indices[i];
        thread->count = kept;
    } else {
        progress_of(index)->is_done = true;
    }
    // That nothing else can run is just what POINT_LAST waits for.
    return is_whole_chain || !has(index, POINT_LAST);
}
