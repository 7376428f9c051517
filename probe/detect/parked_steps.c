#include "detect/parked_steps.h"

#include "detect/recorder.h"
#include "state/contexts.h"
#include "state/modules.h"
#include "state/shared_memory.h"

static uint32_t entries_used(void) { return MIN(processes->run.parked_used, MAX_PARKED_STEPS); }

static struct parked_step parked_step_of(struct thread *thread) {
    const struct step *step = &thread->step;
    struct parked_step parked = {.park_slot = thread->park_slot + 1,
                                 .process = own_number,
                                 .locks_held = thread->locks_held,
                                 .event = step_event(thread, context_at(thread, step->pc)),
                                 .site = site_of(step->pc),
                                 .is_raw = step->is_raw,
                                 .is_atomic = step_is_atomic(step),
                                 .is_ignored = step->ignored,
                                 .is_blocked = !thread->is_pending};
    for (uint32_t i = 0; i < thread->points.count; i++) {
        uint16_t index = thread->points.indices[i];
        if (channel->points[index].flags & POINT_ACROSS_PROCESSES)
            parked.points.indices[parked.points.count++] = index;
    }
    return parked;
}

void parked_steps_publish(void) {
    uint32_t entry = 0;
    EACH_LIVE(thread) {
        bool is_waiting = thread->state == THREAD_BLOCKED && thread->wait.is_shared;
        if (!(thread->is_pending || is_waiting) || !thread->step.pc) continue;
        while (entry < entries_used() && processes->parked[entry].park_slot) entry++;
        if (entry == MAX_PARKED_STEPS) return;
        processes->parked[entry] = parked_step_of(thread);
        processes->run.parked_used = MAX(entries_used(), entry + 1);
    }
}

void parked_steps_withdraw(void) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < entries_used(); i++) {
        if (processes->parked[i].process == own_number) processes->parked[i].park_slot = 0;
        if (processes->parked[i].park_slot) used = i + 1;
    }
    processes->run.parked_used = used;
}

struct parked_step *parked_steps_next(uint32_t *cursor) {
    while (*cursor < entries_used()) {
        struct parked_step *parked = &processes->parked[(*cursor)++];
        if (parked->park_slot && parked->process != own_number) return parked;
    }
    return NULL;
}

struct step parked_step_seen_here(const struct parked_step *parked) {
    bool is_visible = is_run_wide(parked->event.address);
    enum event_kind kind = parked->event.kind;
    if (parked->is_atomic && kind <= STEP_WRITE)
        kind = kind == STEP_READ ? STEP_ATOMIC_READ : STEP_ATOMIC_WRITE;
    return (struct step){.pc = parked->site,
                         .address = is_visible ? parked->event.address : 0,
                         .size = is_visible ? parked->event.size : 0,
                         .kind = kind,
                         .is_raw = parked->is_raw,
                         .ignored = parked->is_ignored};
}
