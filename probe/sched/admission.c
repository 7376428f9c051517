#include "sched/admission.h"

#include "sched/call_pairs.h"
#include "sched/policy.h"
#include "state/contexts.h"
#include "state/happens_before.h"

static struct thread *requests[MAX_LIVE_THREADS];
static uint32_t request_count;
static bool requests_latch;

static void start_scheduling(struct thread *thread, struct thread *creator) {
    if (channel->plan.rules) order_thread_created(thread, creator);
    priority_draw(thread);
    call_pairs_note_new_thread();
}

void admit_thread(struct thread *thread, struct thread *creator) {
    thread_announce(thread, creator, creator ? context_publish(context_of_step(creator)) : 0);
    start_scheduling(thread, creator);
}

void admit_forked_thread(struct thread *thread) {
    request_count = 0;
    requests_latch = false;
    contexts_unpublish();
    thread_announce_forked(thread, context_publish(context_of_step(thread)));
    start_scheduling(thread, NULL);
}

void admission_request(struct thread *thread) {
    latch_take(&requests_latch);
    requests[request_count] = thread;
    STORE(request_count, request_count + 1);
    latch_drop(&requests_latch);
}

bool admission_is_requested(void) { return LOAD(request_count) > 0; }

void admit_requested_threads(void) {
    if (LIKELY(!admission_is_requested())) return;
    latch_take(&requests_latch);
    for (uint32_t i = 0; i < request_count; i++) admit_thread(requests[i], NULL);
    request_count = 0;
    latch_drop(&requests_latch);
}
