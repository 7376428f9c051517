#include "detect/recorder.h"

#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/heap.h"
#include "state/hook_elision.h"
#include "state/memory.h"
#include "state/modules.h"
#include "state/shared_memory.h"
#include "state/sites.h"

enum {
    MAX_COUNTERS = 1 << 22,
    FIRST_BUCKETS = 256,
    SEEN_SIZE = 1 << 15,
    // Short runs are recorded whole, so that the last arrival at each site is known too.
    EVENTS_BEFORE_FILTERING = 8192,
    // After this many, each site's allowance is cut by the divisor.
    EVENTS_OF_A_LONG_RUN = 200000,
    LONG_RUN_DIVISOR = 16,
    // For each step of a site's allowance.
    STEPS_OF_FREE_REPEATS = 2048,
    RECENT_COUNTERS = 1 << 14,
    LONGEST_SAMPLED = 64,
    // A ticket lock is released by a plain write beside its atomic's word.
    LOCK_REACH = 128,
};

// How often one thread has come to one site, and how many of those times were recorded.
struct counter {
    uintptr_t pc;
    uint32_t thread, arrivals, recorded, next_in_bucket;
    uint64_t skip_mask, callers_seen;
};

static struct counter *counters, *current, *recent[RECENT_COUNTERS];
static uint32_t *buckets, counter_count = 1, bucket_count = FIRST_BUCKETS;
static uint64_t seen[SEEN_SIZE], events, atomic_writes;

void record_prepare(void) {
    counters = reserve(0, MAX_COUNTERS * sizeof *counters);
    buckets = reserve(0, MAX_COUNTERS * sizeof *buckets);
}

static uint32_t *bucket_of(uint32_t thread, uintptr_t pc) {
    uint64_t hash = (pc + ((uint64_t)thread << 24)) * 0x9E3779B97F4A7C15ULL;
    return &buckets[(hash >> 40) & (bucket_count - 1)];
}

static void link_counter(uint32_t number) {
    uint32_t *bucket = bucket_of(counters[number].thread, counters[number].pc);
    counters[number].next_in_bucket = *bucket;
    *bucket = number;
}

static struct counter *counter_for(uint32_t thread, uintptr_t pc) {
    if (current && current->pc == pc && current->thread == thread) return current;
    for (uint32_t at = *bucket_of(thread, pc); at; at = counters[at].next_in_bucket)
        if (counters[at].pc == pc && counters[at].thread == thread) return current = &counters[at];
    if (counter_count == MAX_COUNTERS) return counters;
    if (counter_count == bucket_count) {
        fill_bytes(buckets, 0, bucket_count * sizeof *buckets);
        bucket_count *= 4;
        for (uint32_t number = 1; number < counter_count; number++) link_counter(number);
    }
    counters[counter_count] = (struct counter){.pc = pc, .thread = thread};
    link_counter(counter_count);
    return current = &counters[counter_count++];
}

// Null unless it is the last one that was used at a site like this.
static struct counter *recent_counter(const struct thread *thread, uintptr_t pc) {
    struct counter *counter = recent[pc % RECENT_COUNTERS];
    return counter && counter->pc == pc && counter->thread == thread->index ? counter : NULL;
}

uint32_t record_count_arrival(const struct thread *thread, uintptr_t pc) {
    struct counter *counter = recent_counter(thread, pc);
    if (!counter) counter = recent[pc % RECENT_COUNTERS] = counter_for(thread->index, pc);
    return ++counter->arrivals;
}

void record_arrival(struct thread *thread) {
    thread->step.nth = record_count_arrival(thread, thread->step.pc);
    if (thread->step.nth == BUSY_ARRIVALS) hook_elision_offer(&thread->step);
}

uint32_t context_in_event(const struct thread *thread, uint32_t context) {
    return context_publish(context) | thread->handling.signal << CONTEXT_SIGNAL_SHIFT;
}

struct event step_event(const struct thread *thread, uint32_t context) {
    const struct step *step = &thread->step;
    if (UNLIKELY(step->call))
        channel_emit_text((struct event){.kind = EVENT_CALL_NAME, .context = context}, step->call);
    return (struct event){.kind = step->kind,
                          .thread = thread->index,
                          .address = run_wide_address(step->address),
                          .size = MIN(step->size, UINT32_MAX),
                          .context = context_in_event(thread, context),
                          .nth = step->nth};
}

static bool is_recording(void) {
    const struct plan *plan = &channel->plan;
    if (plan->recording == RECORD_EVERY_STEP) return channel->tally.steps >= plan->record_limit;
    return plan->recording == RECORD_DISTINCT;
}

static uint64_t bit_of_caller(const struct thread *thread) {
    uintptr_t caller = thread->depth ? thread->frames[thread->depth - 1].caller : 0;
    return 1ULL << (((caller + thread->locks_held) * 0x9E3779B97F4A7C15ULL) >> 58);
}

// Each time a site has used up its allowance, it records half as many lines of memory. The lines
// are chosen by address, so that all threads keep the same ones.
// An arrival from a new caller is always kept.
ALWAYS_INLINE bool is_sampled_out(const struct counter *counter, const struct thread *thread,
                                  uintptr_t address) {
    return (((address >> 6) + channel->plan.seed) * 0x9E3779B97F4A7C15ULL >> 32) &
               counter->skip_mask &&
           counter->callers_seen & bit_of_caller(thread);
}

// An access that an annotation hides still orders things, as an atomic does.
static bool counts_as_atomic(const struct step *step) {
    return step->ignored || step_is_atomic(step);
}

static bool is_near_last_atomic(const struct thread *thread, uintptr_t address) {
    return address - (thread->last_atomic_write - LOCK_REACH) <= 2UL * LOCK_REACH;
}

static bool may_lock_or_unlock(const struct thread *thread, const struct step *step) {
    if (atomic_writes == ATOMIC_WRITES_KEPT) return false;
    if (step->kind != STEP_WRITE) return step->kind == STEP_ATOMIC_WRITE;
    return is_near_last_atomic(thread, step->address) || counts_as_atomic(step);
}

// Null if the arrival must take the slow path.
ALWAYS_INLINE struct counter *counter_to_pass(const struct thread *thread, uintptr_t pc,
                                              uintptr_t address) {
    struct counter *counter = recent_counter(thread, pc);
    return counter && counter->arrivals != BUSY_ARRIVALS - 1 && !site_may_be_watched(pc) &&
                   (!has_had_rivals || is_sampled_out(counter, thread, address))
               ? counter
               : NULL;
}

ALWAYS_INLINE bool may_pass(const struct thread *thread, uintptr_t address, size_t size,
                            bool writes) {
    return thread->steps < thread->limit_unless_recording && !thread->unfinished_write.size &&
           !heap_may_object(address, size) &&
           !(writes && atomic_writes < ATOMIC_WRITES_KEPT && has_had_rivals &&
             (is_near_last_atomic(thread, address) || race_rules_is_atomic_address(address)));
}

bool record_passes_over(const struct thread *thread, uintptr_t pc, uintptr_t address, size_t size,
                        bool writes) {
    struct counter *counter = counter_to_pass(thread, pc, address);
    if (!counter || !may_pass(thread, address, size, writes)) return false;
    counter->arrivals++;
    return true;
}

bool record_passes_over_update(const struct thread *thread, uintptr_t pc, uintptr_t address,
                               size_t size) {
    struct counter *read = counter_to_pass(thread, pc, address);
    if (!read || !record_passes_over(thread, pc + 1, address, size, true)) return false;
    read->arrivals++;
    return true;
}

static bool is_repeat(const struct thread *thread, const struct event *event) {
    if (events < EVENTS_BEFORE_FILTERING) return false;
    bool stores_zero = event->kind == STEP_WRITE && !event->value;
    uint64_t key = scramble(event->address + ((uint64_t)event->context << 42)) +
                   scramble(thread->epoch << 25 | event->thread << 1 | stores_zero);
    uint64_t *slot = &seen[key % SEEN_SIZE];
    if (*slot == key) return true;
    *slot = key;
    return false;
}

static void charge(struct counter *counter) {
    uint64_t divisor = events < EVENTS_OF_A_LONG_RUN ? 1 : LONG_RUN_DIVISOR;
    if (++counter->recorded < channel->plan.record_limit / divisor) return;
    counter->recorded /= 2;
    counter->skip_mask = counter->skip_mask << 1 | 1;
    channel->tally.sampled = true;
}

// A late one may store the harmful value. But they are most of what a very long run would cost.
static bool are_repeated_writes_free(void) {
    return channel->tally.steps / STEPS_OF_FREE_REPEATS < channel->plan.record_limit;
}

static void emit_access(struct thread *thread, struct event event) {
    if (event.kind == STEP_ATOMIC_WRITE && atomic_writes < ATOMIC_WRITES_KEPT) {
        atomic_writes++;
        thread->last_atomic_write = event.address;
        // The thread may now hold other locks, so what it does next is no repeat.
        thread->epoch++;
    } else if (channel->plan.recording == RECORD_DISTINCT && !thread->step.choice) {
        bool repeats = is_repeat(thread, &event);
        if (!repeats || event.kind == STEP_READ || !are_repeated_writes_free())
            charge(counter_for(thread->index, thread->step.pc));
        if (repeats) return;
    }
    if (channel->plan.recording == RECORD_EVERY_STEP && event.size == sizeof(void *) &&
        event.kind <= STEP_ATOMIC_WRITE)
        memory_describe_pointee(event.value);
    events++;
    channel_emit(event);
}

static bool is_worth_recording(const struct thread *thread) {
    if (!has_had_rivals || !is_recording() ||
        (thread->step.is_raw && is_in_cxx_library_of_objects(thread->step.address)))
        return false;
    if (channel->plan.recording == RECORD_EVERY_STEP) return true;
    const struct step *step = &thread->step;
    struct counter *counter = counter_for(thread->index, step->pc);
    bool is_kept = step->size > LONGEST_SAMPLED || !is_sampled_out(counter, thread, step->address);
    counter->callers_seen |= bit_of_caller(thread);
    return is_kept || may_lock_or_unlock(thread, step);
}

static struct event access_event(struct thread *thread) {
    struct event event = step_event(thread, context_at(thread, thread->step.pc));
    if (event.kind <= STEP_WRITE && counts_as_atomic(&thread->step))
        event.kind = event.kind == STEP_READ ? STEP_ATOMIC_READ : STEP_ATOMIC_WRITE;
    return event;
}

static void emit_choice(const struct step *step) {
    if (step->choice) channel_emit((struct event){.kind = EVENT_CHOICE, .value = step->choice});
}

void record_access(struct thread *thread) {
    if (!is_worth_recording(thread)) return;
    struct event event = access_event(thread);
    const struct step *step = &thread->step;
    if (!step->hides_value && (step->kind == STEP_WRITE || step->kind == STEP_ATOMIC_WRITE)) {
        thread->unfinished_write = event;
        thread->unfinished_address = step->address;
    } else {
        event.value = step->hides_value ? HIDDEN_VALUE : memory_peek(thread, step);
        emit_choice(step);
        emit_access(thread, event);
    }
}

void record_finish_write(struct thread *thread) {
    struct event event = thread->unfinished_write;
    struct step written = {.address = thread->unfinished_address, .size = event.size};
    thread->unfinished_write.size = 0;
    event.value = event.size <= 8 ? memory_peek(thread, &written) : UNKNOWN_VALUE;
    emit_access(thread, event);
}

void record_step(struct thread *thread, uint64_t value) {
    if (UNLIKELY(follows_orders) && value != SYNC_REFUSED)
        order_after_step(thread, thread->step.kind, thread->step.address);
    if (LIKELY(!channel->plan.recording)) return;
    bool is_access = step_is_access(&thread->step);
    if (is_access ? !is_worth_recording(thread) : !is_recording() || !thread->step.pc) return;
    bool is_on_file = thread->step.kind == STEP_FILE_READ || thread->step.kind == STEP_FILE_WRITE;
    if (is_on_file && !has_had_rivals && !processes_are_several()) return;
    struct event event = access_event(thread);
    event.value = value;
    emit_choice(&thread->step);
    if (is_access) {
        emit_access(thread, event);
    } else {
        thread->epoch++;
        events++;
        channel_emit(event);
    }
}

void record_refusal(struct thread *thread) {
    if (channel->plan.recording != RECORD_EVERY_STEP) return;
    enum event_kind kind = thread->step.kind;
    thread->step.kind = STEP_SYNC;
    record_step(thread, SYNC_REFUSED);
    thread->step.kind = kind;
}

void record_aside(struct thread *thread, enum event_kind kind, const volatile void *object,
                  uintptr_t pc) {
    if (LIKELY(!channel->plan.recording && !follows_orders)) return;
    struct step step = thread->step;
    thread->step = (struct step){.pc = pc, .address = (uintptr_t)object, .size = 1, .kind = kind};
    record_step(thread, 0);
    thread->step = step;
}

void record_also(struct thread *thread, struct step more, uint64_t value) {
    if (LIKELY(!is_recording()) || !thread->step.pc) return;
    struct step step = thread->step;
    more.pc = step.pc;
    more.nth = step.nth;
    thread->step = more;
    struct event event = access_event(thread);
    event.value = value;
    emit_choice(&more);
    events++;
    channel_emit(event);
    thread->step = step;
}

void record_fresh_memory(uintptr_t address, size_t size) {
    if (is_recording())
        channel_emit((struct event){.kind = EVENT_FRESH, .address = address, .value = size});
}
