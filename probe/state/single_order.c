#include "state/single_order.h"

#include "state/happens_before.h"

enum { EVENTS_KEPT = 256 };

struct atomic_event {
    struct coherence coherence;
    uint32_t lane;
    int32_t time, barrier_time;
    bool is_sequential;
    bool is_reached, is_done, is_left, is_entered; // by the search for a cycle
    struct vector_clock before, after; // what it has acquired itself is only in the second
};

static struct atomic_event events[EVENTS_KEPT];
static uint32_t event_count;
static int32_t forgotten_time, last_fence_time;

// Only a stale load puts an event before an earlier one, so no cycle begins before this.
static int32_t earliest_missed = INT32_MAX;

// The events that are searched, by their numbers. The last is the load in question.
static uint32_t first, last;

static struct atomic_event *event_at(uint32_t number) { return &events[number % EVENTS_KEPT]; }

static void write_next(const struct thread *thread, struct coherence coherence,
                       enum memory_order order, const struct vector_clock *before, int32_t time) {
    struct atomic_event *event = event_at(event_count);
    // With the one after it gone too, a search never comes round the ring.
    if (event_count + 1 >= EVENTS_KEPT) forgotten_time = event_at(event_count + 1)->time;
    event->coherence = coherence;
    event->lane = thread->ordering.lane;
    event->time = time;
    event->barrier_time = barrier_time;
    event->is_sequential = order == ORDER_SEQ_CST;
    event->before = *before;
    event->after = thread->ordering.clocks.declared;
}

static bool is_like(const struct atomic_event *event, const struct thread *thread,
                    struct coherence coherence) {
    return !event->is_sequential && event->lane == thread->ordering.lane &&
           event->coherence.location == coherence.location &&
           event->coherence.place == coherence.place;
}

void single_order_note(const struct thread *thread, struct coherence coherence,
                       enum memory_order order, const struct vector_clock *before) {
    if (!coherence.location) last_fence_time = logical_time;
    // The first and the last lap of a spin stand for those between.
    event_count -= order != ORDER_SEQ_CST &&
                   is_like(event_at(event_count - 1), thread, coherence) &&
                   is_like(event_at(event_count - 2), thread, coherence);
    write_next(thread, coherence, order, before, logical_time - 1);
    event_count++;
}

void single_order_note_stale(int32_t missed_from) {
    earliest_missed = MIN(earliest_missed, missed_from);
}

static bool is_fence(const struct atomic_event *event) { return !event->coherence.location; }

static bool happens_before(const struct atomic_event *a, const struct atomic_event *b) {
    return a->time < b->time &&
           (a->lane == b->lane || a->time <= b->barrier_time || a->time <= b->after.at[a->lane]);
}

// Between two accesses, a later event of the one's thread must happen before an earlier one of the
// other's.
static bool strongly_happens_before(const struct atomic_event *a, const struct atomic_event *b) {
    return happens_before(a, b) && (is_fence(a) || is_fence(b) || a->lane == b->lane ||
                                    a->time <= b->barrier_time || a->time < b->before.at[a->lane]);
}

// The order has come to the access by coherence. It goes on from there, or from a later fence.
static void enter(struct atomic_event *access) {
    if (access->is_entered) return;
    access->is_entered = true;
    if (access->is_sequential) access->is_reached = true;
    for (uint32_t i = first; i <= last; i++)
        if (is_fence(event_at(i)) && happens_before(access, event_at(i)))
            event_at(i)->is_reached = true;
}

static void leave(struct atomic_event *access) {
    if (access->is_left) return;
    access->is_left = true;
    for (uint32_t i = first; i <= last; i++) {
        struct coherence other = event_at(i)->coherence;
        if (other.location == access->coherence.location && other.place > access->coherence.place)
            enter(event_at(i));
    }
}

static void go_on_from(struct atomic_event *event) {
    if (!is_fence(event)) leave(event);
    for (uint32_t i = first; i <= last; i++) {
        struct atomic_event *other = event_at(i);
        if (other->is_sequential && strongly_happens_before(event, other)) other->is_reached = true;
        if (is_fence(event) && !is_fence(other) && happens_before(event, other)) leave(other);
    }
}

// The load, and each fence that happens before it, must come before all that it has missed.
static bool closes_cycle(struct atomic_event *load) {
    for (uint32_t i = first; i <= last; i++) {
        struct atomic_event *event = event_at(i);
        event->is_reached = event->is_done = event->is_left = event->is_entered = false;
    }
    leave(load);
    for (uint32_t i = first; i <= last;) {
        struct atomic_event *event = event_at(i++);
        if (!event->is_reached || event->is_done) continue;
        if (event == load || (is_fence(event) && happens_before(event, load))) return true;
        event->is_done = true;
        go_on_from(event);
        i = first;
    }
    return false;
}

bool single_order_allows(const struct thread *thread, struct coherence coherence,
                         enum memory_order order, int32_t missed_from) {
    int32_t start = MIN(earliest_missed, missed_from);
    if (order != ORDER_SEQ_CST && last_fence_time < start) return true;
    write_next(thread, coherence, order, &thread->ordering.clocks.declared, logical_time);
    if (start <= forgotten_time) return channel_note_obstacle(OBSTACLE_TO_WEAK_MEMORY), false;
    for (first = last = event_count; first > 0 && event_at(first - 1)->time >= start;) first--;
    return !closes_cycle(event_at(last));
}
