// The rules by which a plan's points hold threads, for the probe and the kernel plugin alike.
// OrderConstraints.java has them for native replay, and PointRulesTest checks all three.
//
// Points come in chains. A thread at a point waits until the earlier points of that chain are done,
// as in RAProducer's bp_queue; chains do not wait for each other. The caller decides how a thread
// is held, and when to give up.
#pragma once

#include "base/protocol.h"

#include <stdbool.h>

enum { MAX_POINTS_AT_ONCE = 32 };

// The points that a thread's pending step has matched. To these rules, this is the thread.
struct pending_points {
    uint32_t count;
    uint16_t indices[MAX_POINTS_AT_ONCE];
    bool awaits_signal; // that a point's choice names
};

struct point_progress {
    uint64_t arrivals;
    bool is_taken, is_done;
};

// That of the points with POINT_ACROSS_PROCESSES, in memory that the caller shares and clears.
extern struct point_progress *progress_across_processes;

struct arrival {
    uint32_t first_point; // at the site, plus 1
    enum event_kind kind;
    uint64_t name;
    bool is_name_shared; // all kernel threads have one name, and so have all interrupts
};

// Links the points of one site: the next one's index plus 1, or 0. The caller fills it.
extern uint16_t next_point_at_site[MAX_POINTS];

// The probe and the plugin each define these three, in their points.c.
// Lists the threads that may have a pending step, and then gives null. The cursor starts at 0.
struct pending_points *points_next_thread(uint32_t *cursor);
// False if both steps are accesses, of different memory.
bool points_can_meet(const struct pending_points *a, const struct pending_points *b);
bool points_is_in_context(const struct pending_points *thread, const struct point *point);

// At the start of each run.
void point_rules_load(const struct point *planned, uint32_t count);

// Notes which points the thread's step matches.
void point_rules_arrive(struct pending_points *thread, struct arrival arrival);

bool point_rules_is_at(const struct pending_points *thread, uint32_t index);

// 0 if the thread is not held. Of several holds, the one of the highest rank is given up first.
uint64_t point_rules_hold_rank(const struct pending_points *thread);

// Whether the point that holds the thread has POINT_BRIEF.
bool point_rules_is_held_briefly(const struct pending_points *thread);

// Whether the point has POINT_MEET, and another thread is pending at the next one to meet this.
bool point_rules_has_met(const struct pending_points *thread, uint32_t index);

// Whether the thread leads a rendezvous, and so should go first once it is not held.
bool point_rules_is_urgent(const struct pending_points *thread);

// The choice of this kind that the thread's points ask for, the lowest if several do; or 0.
uint32_t point_rules_choice(const struct pending_points *thread, enum choice_kind kind);

// The thread has taken its step. Returns the thread that must follow at once, if any.
struct pending_points *point_rules_pass(struct pending_points *thread);

// Gives up a held thread's hold, when nothing else can run; or its whole chain, when the others may
// loop until it goes on. Returns whether that breaks the order.
bool point_rules_give_up(struct pending_points *thread, bool is_whole_chain);
