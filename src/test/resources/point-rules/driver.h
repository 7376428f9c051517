// Plays a case from standard input against one points.c, and prints a line for each event. The file
// that includes this supplies `channel` and the functions below. PointRulesTest writes the input.
#include <inttypes.h>
#include <stdio.h>

// Threads count from 1. In the plugin the last two are kernel threads, both with the name of 4.
enum { THREADS = 5, FIRST_KERNEL_THREAD = 4, SITES = 27, NAME_OF_THREAD_0 = 100 };

struct step_to_take {
    uint64_t site, kind, address, caller_count, callers[MAX_POINT_CALLERS];
};

static void begin(void);
static void arrive(int thread, const struct step_to_take *step);
// Returns the thread that must follow at once, or 0.
static int pass(int thread);
static void give_up(bool is_whole_chain);
static bool is_held(int thread);
static const struct pending_points *points_of(int thread);

static uint64_t next_number(void) {
    uint64_t number = 0;
    return scanf("%" SCNu64, &number) == 1 ? number : 0;
}

static void read_plan(void) {
    channel->plan.point_count = next_number();
    for (uint64_t i = 0; i < channel->plan.point_count; i++) {
        struct point *point = &channel->points[i];
        point->chain = next_number();
        point->site = next_number();
        point->thread = next_number();
        point->nth = next_number();
        point->flags = next_number();
        point->choice = next_number();
        point->caller_count = next_number();
        for (uint64_t j = 0; j < point->caller_count; j++) point->callers[j] = next_number();
    }
}

static void read_arrival(int thread) {
    static const enum event_kind kinds[] = {STEP_WRITE, STEP_LOCK, STEP_SYNC};
    struct step_to_take step;
    step.site = next_number();
    step.kind = kinds[next_number()];
    step.address = next_number();
    step.caller_count = next_number();
    for (uint64_t i = 0; i < step.caller_count; i++) step.callers[i] = next_number();
    arrive(thread, &step);
}

static void print_state(int follower, bool is_broken) {
    for (int thread = 1; thread <= THREADS; thread++)
        if (is_held(thread)) printf("held %d,", thread);
    for (int thread = 1; thread <= THREADS; thread++)
        if (!is_held(thread) && point_rules_is_urgent(points_of(thread)))
            printf("first %d,", thread);
    if (follower) printf("next %d,", follower);
    for (int thread = 1; thread <= THREADS; thread++) {
        uint32_t choice = point_rules_choice(points_of(thread), CHOICE_WAKE_UP);
        if (choice) printf("%d chooses %" PRIu32 ",", thread, choice);
    }
    puts(is_broken ? "broken" : "");
}

int main(void) {
    read_plan();
    begin();
    for (char event; scanf(" %c", &event) == 1;) {
        int follower = 0;
        channel->tally.broken_holds = 0;
        if (event == 'a') read_arrival(next_number());
        if (event == 'p') follower = pass(next_number());
        if (event == 'i' || event == 'b') give_up(event == 'b');
        print_state(follower, channel->tally.broken_holds);
    }
    return 0;
}
