#include "sched/weak_memory.h"

#include "detect/recorder.h"
#include "detect/weak_races.h"
#include "sched/choices.h"
#include "sched/systematic.h"
#include "sched/turn.h"
#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/heap.h"
#include "state/hookless.h"
#include "state/memory.h"
#include "state/modules.h"
#include "state/shadow.h"
#include "state/sites.h"

enum { OFFER_COUNTERS = 1024, OFFERS_BEFORE_SAMPLING = 8, MOST_OFFERS = 4096 };

void weak_memory_start(void) {
    follows_orders = channel->plan.rules != RULES_NONE;
    if (follows_orders) hookless_refresh();
}

void weak_memory_arrive(struct thread *thread) {
    // The mark of the call into the library has said what that may order.
    if (thread->step.is_raw && is_in_cxx_library_of_objects(thread->step.pc)) return;
    hookless_arrive(thread, thread->step.pc, step_is_access(&thread->step));
    order_before_step(thread);
    if (channel->tally.steps > MOST_STEPS_FOLLOWED) follows_orders = false;
}

void weak_memory_ask_plan(struct thread *thread) {
    thread->step.stores_to_miss = choice_asked(thread, CHOICE_STALE_VALUE);
    thread->step.is_to_fail = choice_asked(thread, CHOICE_SPURIOUS_FAILURE);
}

void weak_memory_access(struct thread *thread) {
    const struct step *step = &thread->step;
    if (!thread_has_company(thread) || step->is_raw) return;
    if (step->ignored) return order_after_step(thread, STEP_SYNC, step->address);
    struct old_bytes old;
    old.count = old.writer = 0;
    weak_races_check(thread, &old);
    // What comes after a free is the heap guard's business.
    if (step->kind != STEP_FREE) shadow_note(thread, step);
    if (!old.count || channel->plan.rules == RULES_X86) return;
    if (is_systematic)
        thread->step.stores_to_miss = systematic_option(thread, CHOICE_STALE_VALUE, 1 << 1);
    if (!step->stores_to_miss)
        return weak_memory_offer(thread, CHOICE_STALE_VALUE, 1 << 1, old.writer);
    choice_make(thread, CHOICE_STALE_VALUE, 1);
    old_bytes_put(thread, &old);
    has_read_stale = true;
}

bool weak_memory_passes_over(struct thread *thread, const struct step *step) {
    if (channel->plan.recording || thread->steps >= thread->limit_unless_recording ||
        old_bytes_reader || thread->ignore_depth || step->is_raw ||
        step->address % WORD_BYTES + step->size > WORD_BYTES || site_may_be_watched(step->pc) ||
        heap_may_object(step->address, step->size) || !weak_races_are_absent(thread, step) ||
        !hookless_passes_over(thread, step->pc))
        return false;
    // No signal handler may find the tables half changed.
    thread->inside = true;
    struct step counted = *step;
    counted.nth = record_count_arrival(thread, step->pc);
    if (thread_has_company(thread)) shadow_note(thread, &counted);
    STORE(thread->inside, false);
    if (UNLIKELY(LOAD(thread->has_deferred))) probe_leave(probe_enter());
    return true;
}

void weak_memory_lose_sight(struct thread *thread) {
    if (old_bytes_reader == thread) old_bytes_take_back();
    order_barrier();
}

// After a site's first few, each offer is sent with a chance that falls as they go on.
void weak_memory_offer(struct thread *thread, enum choice_kind kind, uint32_t options,
                       uintptr_t writer) {
    static uint32_t offers_at[OFFER_COUNTERS], sent;
    uint64_t key = scramble(thread->step.pc + thread->name + kind);
    uint32_t offers = ++offers_at[key % OFFER_COUNTERS];
    if (is_systematic || sent == MOST_OFFERS ||
        scramble(key + offers + channel->plan.seed) % offers >= OFFERS_BEFORE_SAMPLING)
        return;
    sent++;
    struct event step = step_event(thread, context_at(thread, thread->step.pc));
    if (site_of(thread->step.address + 1)) memory_describe(thread->step.address, NULL);
    channel_emit((struct event){
        .kind = EVENT_OPTIONS, .size = kind, .value = options, .address = site_of(writer)});
    channel_emit(step);
}
