#include "sched/shared_waits.h"

#include "ipc/client.h"
#include "state/memory.h"
#include "state/shared_memory.h"

static uint32_t entries_used(void) { return MIN(processes->run.waits_used, MAX_SHARED_WAITS); }

static struct shared_wait *free_entry(void) {
    uint32_t index = 0;
    while (index < entries_used() && processes->waits[index].park_slot) index++;
    return index < MAX_SHARED_WAITS ? &processes->waits[index] : NULL;
}

bool shared_waits_cover(const volatile void *object) {
    const struct shared_object *memory = shared_object_at((uintptr_t)object);
    return memory && memory->is_of_run && follows_children && !client && free_entry();
}

// The program may unmap the object meanwhile.
static uint32_t first_word(const struct thread *thread) {
    uint64_t word = 0;
    memory_load(thread,
                &(struct step){.address = (uintptr_t)thread->wait.object, .size = sizeof(uint32_t)},
                &word);
    return (uint32_t)word;
}

void shared_wait_begin(struct thread *thread) {
    struct shared_wait *entry = thread->wait.entry = free_entry();
    *entry = (struct shared_wait){.park_slot = thread->park_slot + 1,
                                  .address = run_wide_address((uintptr_t)thread->wait.object),
                                  .ticket = ++processes->run.wait_tickets};
    processes->run.waits_used = MAX(entries_used(), entry - processes->waits + 1);
    thread->wait.word = first_word(thread);
}

bool shared_wait_end(struct thread *thread, struct shared_wait *entry) {
    if (entry->park_slot != thread->park_slot + 1) return false;
    entry->park_slot = 0;
    return entry->is_woken;
}

static bool is_of_other_process(const struct shared_wait *entry) {
    return processes->slot_owners[(entry->park_slot - 1) % MAX_LIVE_THREADS] !=
           own_place - processes->places + 1;
}

int shared_waits_wake(const volatile void *object, int most) {
    uintptr_t address = run_wide_address((uintptr_t)object);
    int woken = 0;
    for (; woken < most && is_run_wide(address); woken++) {
        struct shared_wait *longest = NULL;
        for (struct shared_wait *each = processes->waits; each < processes->waits + entries_used();
             each++)
            if (each->park_slot && !each->is_woken && each->address == address &&
                is_of_other_process(each) && (!longest || each->ticket < longest->ticket))
                longest = each;
        if (!longest) break;
        longest->is_woken = true;
    }
    return woken;
}

static bool is_waiting(const struct thread *thread) {
    return thread->state == THREAD_BLOCKED && thread->wait.is_shared && !thread->wait.woken;
}

bool shared_waits_look(void) {
    bool any = false;
    if (LIKELY(!processes->run.waits_used)) return false;
    EACH_LIVE(thread) {
        const struct wait *wait = &thread->wait;
        if (is_waiting(thread) &&
            (wait->entry->is_woken || (!wait->needs_wake && first_word(thread) != wait->word)))
            any = thread->wait.woken = true;
    }
    return any;
}

bool shared_waits_exist(void) {
    EACH_LIVE(thread) if (is_waiting(thread)) return true;
    return false;
}
