#include "state/hookless.h"

#include "ipc/processes.h"
#include "state/happens_before.h"
#include "state/modules.h"

enum { CACHE_SIZE = 1024, CACHED_BITS = 8, IN_RUNTIME = 1 << MARK_BITS };

// An address above its mark, in one word, since threads without the turn use it too.
static uint64_t cache[CACHE_SIZE];

// The worst that a call through a pointer can lead to.
static uint8_t mark_of_unknown_code;

void hookless_refresh(void) {
    fill_bytes(cache, 0, sizeof cache);
    mark_of_unknown_code = MARK_RUNTIME_CALL;
    const struct module *module;
    for (uint32_t i = 0; (module = module_by_index(i)); i++) {
        if (!module->number) continue;
        uint32_t *kind = &channel->hookless.kinds[module->number - 1];
        processes_ask_deadheat(kind, MODULE_UNSURVEYED);
        if (*kind != MODULE_HOOKED && *kind != MODULE_RUNTIME) mark_of_unknown_code = MARK_BARRIER;
    }
}

static uint8_t listed_mark(uint64_t site) {
    const uint64_t *marks = channel->hookless.marks;
    size_t low = 0, high = MIN(LOAD(channel->hookless.mark_count), MAX_HOOKLESS_MARKS);
    while (low < high) {
        size_t middle = (low + high) / 2;
        uint64_t listed = marks[middle] >> MARK_BITS;
        if (listed == site) return marks[middle] % (1 << MARK_BITS);
        if (listed < site) low = middle + 1;
        if (listed > site) high = middle;
    }
    return 0;
}

__attribute__((noinline)) static uint8_t look_up(uintptr_t pc) {
    if (!pc || pc == SITE_EXIT) return 0;
    uint64_t site = site_of(pc);
    switch (site ? channel->hookless.kinds[(site >> SITE_MODULE_SHIFT) - 1] : MODULE_FOREIGN) {
    case MODULE_HOOKED:
    case MODULE_PARTLY_HOOKED:
        return listed_mark(site);
    case MODULE_RUNTIME:
        return IN_RUNTIME;
    default:
        return MARK_BARRIER;
    }
}

static uint8_t mark_at(uintptr_t pc) {
    uint64_t *slot = &cache[(pc >> 2) % CACHE_SIZE], entry = LOAD(*slot);
    if (UNLIKELY(entry >> CACHED_BITS != pc)) {
        entry = pc << CACHED_BITS | look_up(pc);
        STORE(*slot, entry);
    }
    return (uint8_t)entry;
}

// An unknown call that has just returned through a hook went to code with hooks.
static uint8_t effect_of(const struct thread *thread, uint8_t mark) {
    bool is_unknown = (mark & MARK_UNKNOWN_CALL) && !thread->ordering.has_returned;
    return (mark & (MARK_RUNTIME_CALL | MARK_BARRIER)) | (is_unknown ? mark_of_unknown_code : 0);
}

static void gather(struct thread *thread, uint8_t mark) {
    thread->ordering.marks |= effect_of(thread, mark);
    thread->ordering.has_returned = false;
}

void hookless_enter_function(struct thread *thread, uintptr_t pc, uintptr_t caller) {
    gather(thread, mark_at(pc) | mark_at(caller));
}

void hookless_leave_function(struct thread *thread, uintptr_t pc, uintptr_t caller) {
    uint8_t after = mark_at(caller);
    gather(thread, mark_at(pc));
    // Prebuilt code goes on from there, and may not come to a hook again before the thread ends.
    thread->ordering.marks |= after & MARK_BARRIER;
    thread->ordering.has_returned = after & MARK_LAST_CALL;
}

bool hookless_passes_over(struct thread *thread, uintptr_t pc) {
    if (thread->ordering.marks || effect_of(thread, mark_at(pc))) return false;
    thread->ordering.has_returned = false;
    return true;
}

void hookless_arrive(struct thread *thread, uintptr_t pc, bool is_access) {
    uint8_t mark = mark_at(pc);
    gather(thread, mark);
    uint8_t marks = thread->ordering.marks;
    thread->ordering.marks = 0;
    // No search can order the steps of that code.
    if ((marks & MARK_BARRIER) && live_count > 1 && has_compiled_hooks)
        channel_note_obstacle(OBSTACLE_ANY);
    if (marks & MARK_BARRIER) return order_barrier();
    // In the middle of its call, the runtime may have released or acquired something already.
    bool is_in_runtime = mark & IN_RUNTIME;
    if (marks) order_runtime_call(thread);
    if (is_in_runtime && is_access) order_acquire(thread, &runtime_clocks);
    if (is_in_runtime) order_release(thread, &runtime_clocks);
}
