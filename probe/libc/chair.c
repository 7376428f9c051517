// The floor goes round the processes in order of arrival, and only while all else in the run
// sleeps, so that no choice depends on how fast the kernel is. When each has looked and found
// nothing to run, one is told to move the clock or end a hold, as it would if it were alone.
// Programs that are not under control, such as a shell, run freely meanwhile.
#include "libc/chair.h"

#include "core/clock.h"
#include "core/debugger.h"
#include "core/family.h"
#include "core/script.h"
#include "core/tasks.h"

#include <signal.h>
#include <sys/wait.h>

// A process that computes for longer is left to run beside the others until it next rests.
#define RESTLESS_AFTER (100 * MILLISECOND)

// What the children get once the first process has ended: real time, and moves of the clock.
#define LONGEST_AFTERMATH SECOND
enum { MOST_WAITS_IN_AFTERMATH = 64 };

static struct {
    struct process *speaker, *last_speaker;
    uint64_t rested_at; // the progress at which all were last seen to sleep, plus 1
    uint64_t unrest_since, last_look, aftermath_since, aftermath_waits;
    uint64_t arrivals[MAX_PROCESSES], arrival_count;
    bool is_restless, is_outside, is_done;
    int status;
} chair;

#define EACH_PROCESS(name)                                                                         \
    for (struct process *name = processes->places;                                                 \
         (name) < processes->places + MIN(LOAD(processes->run.places_used), MAX_PROCESSES);        \
         (name)++)                                                                                 \
        if (LOAD((name)->state) != PROCESS_ABSENT)

static bool owns_seat(const struct process *process, uint64_t seat) {
    return !follows_children || processes->seat_owners[seat] == process - processes->places + 1;
}

static uint64_t seats_used(void) { return MIN(channel->watch.seats_used, MAX_LIVE_THREADS); }

static struct seat *parked_seat_of(const struct process *process) {
    for (uint64_t i = 0; i < seats_used(); i++)
        if (LOAD(channel->seats[i].parked) && owns_seat(process, i)) return &channel->seats[i];
    return NULL;
}

bool chair_has_parked_thread(void) {
    for (uint64_t i = 0; i < seats_used(); i++)
        if (LOAD(channel->seats[i].parked)) return true;
    return processes_are_several();
}

bool chair_poke(const struct process *process, uint64_t gate) {
    struct seat *seat = parked_seat_of(process);
    if (!seat) return false;
    STORE(channel->watch.poked_gate, gate);
    __atomic_fetch_or(&seat->orders, SEAT_TAKE_OVER, __ATOMIC_SEQ_CST);
    SYS(SYS_futex, &seat->orders, FUTEX_WAKE, 1);
    return true;
}

void chair_begin(void) {
    fill_bytes(processes->places, 0,
               MIN(processes->run.places_used, MAX_PROCESSES) * sizeof *processes->places);
    fill_bytes(processes->seat_owners, 0, sizeof processes->seat_owners);
    fill_bytes(processes->seat_threads, 0, sizeof processes->seat_threads);
    fill_bytes(&processes->run, 0, sizeof processes->run);
    fill_bytes(&chair, 0, sizeof chair);
}

struct process *chair_speaker(void) {
    // Only the fork server sets it, so a run's copy is always null.
    return chair.speaker;
}

// The channel has room for one alarm, which is the speaker's.
static void take_floor(void) {
    chair.speaker->alarm_deadline = channel->watch.alarm_deadline;
    chair.speaker->alarm_interval = channel->watch.alarm_interval;
    channel->watch.alarm_deadline = 0;
    chair.last_speaker = chair.speaker;
    chair.speaker = NULL;
}

static uint64_t *arrival_of(const struct process *process) {
    return &chair.arrivals[process - processes->places];
}

static bool has_company(const struct process *process) {
    EACH_PROCESS(other) if (other != process) return true;
    return false;
}

static void give_floor(struct process *process, enum grant grant) {
    enum process_state state = process->state;
    // The family may have been counted just before a fork, so the table has the last word.
    if (has_company(process)) {
        STORE(processes->run.is_shared, true);
    } else if (!chair.is_restless && !chair.aftermath_since && family_size() == 1) {
        STORE(processes->run.is_shared, false);
    }
    chair.speaker = process;
    channel->watch.alarm_interval = process->alarm_interval;
    channel->watch.alarm_deadline = process->alarm_deadline;
    process->alarm_deadline = 0;
    if (state == PROCESS_NEW) *arrival_of(process) = ++chair.arrival_count;
    process->looked_at = processes->run.progress;
    process->has_arrived = state != PROCESS_WAITING;
    STORE(process->state, PROCESS_SPEAKING);
    if (state == PROCESS_ASLEEP) {
        STORE(channel->watch.gate, channel->watch.gate + 1);
        chair_poke(process, channel->watch.gate);
    } else {
        STORE(process->grant, grant);
        SYS(SYS_futex, &process->grant, FUTEX_WAKE, 1);
    }
}

static void take_floor_unasked(void) {
    script_leave_unseen();
    processes->run.progress++;
    take_floor();
}

static void forget(struct process *process) {
    if (process == chair.speaker) {
        STORE(channel->watch.gate, (channel->watch.gate | 1) + 1);
        take_floor_unasked();
    }
    for (uint64_t i = 0; i < seats_used(); i++)
        if (owns_seat(process, i)) seat_leave(i);
    STORE(process->state, PROCESS_ABSENT);
    *process = (struct process){.pid = process->pid};
    STORE(process->pid, 0);
}

static bool is_gone(const struct process *process) {
    return LOAD(process->is_replaced) || process_has_ended(process->pid);
}

static bool comes_to_rest(uint64_t now) {
    // The first look only takes the picture that the second must find unchanged.
    bool is_at_rest = family_is_at_rest(0) || family_is_at_rest(0);
    if (!chair.unrest_since) chair.unrest_since = now;
    uint64_t patience = chair.is_restless ? MILLISECOND : RESTLESS_AFTER;
    if (!is_at_rest && now - chair.unrest_since < patience) return false;
    chair.unrest_since = 0;
    chair.is_restless = !is_at_rest;
    chair.is_outside = !is_at_rest || family_awaits_outside();
    return true;
}

static bool wants_floor(const struct process *process) {
    if (process->state == PROCESS_ASLEEP) return parked_seat_of(process);
    return process->state != PROCESS_SPEAKING;
}

static bool anyone_wants_floor(void) {
    EACH_PROCESS(process) if (wants_floor(process)) return true;
    return false;
}

static bool can_speak(const struct process *process) {
    return wants_floor(process) && task_state(process->pid, process->pid) != 'T';
}

// Parents before their children, and siblings in order of creation.
static struct process *first_newcomer(void) {
    struct process *first = NULL;
    EACH_PROCESS(process) {
        if (process->state == PROCESS_NEW &&
            (!first || family_rank(process->pid) < family_rank(first->pid)) && can_speak(process))
            first = process;
    }
    return first;
}

// The first that fits of those that arrived after the last speaker; or else of all.
static struct process *next_that(bool (*fits)(const struct process *)) {
    uint64_t after = chair.last_speaker ? *arrival_of(chair.last_speaker) + 1 : 0;
    struct process *next = NULL;
    EACH_PROCESS(process) {
        if (process->state != PROCESS_NEW && fits(process) &&
            (!next || *arrival_of(process) - after < *arrival_of(next) - after) &&
            can_speak(process))
            next = process;
    }
    return next;
}

static bool may_have_work(const struct process *process) {
    return process->state == PROCESS_ASLEEP || process->request != REQUEST_WORK ||
           process->looked_at != processes->run.progress;
}

static bool has_holds(const struct process *process) { return process->standstill.has_holds; }

static bool has_spinner(const struct process *process) { return process->standstill.has_spinner; }

static bool is_stuck(const struct process *process) { return process->standstill.is_stuck; }

static bool is_any(const struct process *process) { return process; }

static struct standstill standstill_of_all(void) {
    struct standstill all = {.deadline = NEVER, .is_outside = chair.is_outside};
    EACH_PROCESS(process) {
        if (process->alarm_deadline) all.deadline = MIN(all.deadline, process->alarm_deadline);
        if (process->state != PROCESS_WAITING) continue;
        all.deadline = MIN(all.deadline, process->standstill.deadline);
        all.is_outside |= process->standstill.is_outside;
    }
    return all;
}

static void let_one_idle(void) {
    struct standstill all = standstill_of_all();
    struct process *chosen = next_that(has_holds);
    if (chair.aftermath_since) {
        all.is_outside = false;
        chair.is_done =
            !chosen && (all.deadline == NEVER || ++chair.aftermath_waits > MOST_WAITS_IN_AFTERMATH);
    }
    if (!chosen) chosen = next_that(has_spinner);
    if (!chosen) chosen = next_that(is_stuck);
    if (!chosen) {
        chosen = next_that(is_any);
        // Only a process that is stuck by itself shows a deadlock.
        all.is_outside |= all.deadline == NEVER;
    }
    processes->run.progress++;
    if (!chosen || chair.is_done) return;
    chosen->standstill.deadline = all.deadline;
    chosen->standstill.is_outside = all.is_outside;
    give_floor(chosen, GRANT_IDLE);
}

static void pass_by_choice(void) {
    struct process *next = first_newcomer();
    if (!next) next = next_that(may_have_work);
    if (next) {
        give_floor(next, GRANT_LOOK);
    } else {
        let_one_idle();
    }
}

static struct process *process_of_thread(uint32_t thread) {
    for (uint64_t i = 0; i < seats_used(); i++)
        if (processes->seat_threads[i] == thread + 1 && processes->seat_owners[i])
            return &processes->places[(processes->seat_owners[i] - 1) % MAX_PROCESSES];
    return thread == processes->run.threads ? first_newcomer() : NULL;
}

// Returns whether any was due.
static bool sound_alarms(void) {
    bool any = false;
    EACH_PROCESS(process) {
        if (!process->alarm_deadline || process->alarm_deadline > clock_now()) continue;
        process->alarm_deadline =
            process->alarm_interval ? clock_now() + process->alarm_interval : 0;
        pid_t id = LOAD(process->pid);
        if (family_has(id)) SYS(SYS_kill, id, SIGALRM);
        any = true;
    }
    processes->run.progress += any;
    return any;
}

static void pass_by_script(void) {
    struct process *last = chair.last_speaker;
    if (last && last->state == PROCESS_WAITING && last->request == REQUEST_REST)
        return give_floor(last, chair.is_outside ? GRANT_LOOK : GRANT_IDLE);
    // The first thread of a run needs no switch.
    if (processes->run.threads) script_catch_up_clock();
    if (sound_alarms()) return;
    struct process *next = process_of_thread(processes->run.threads ? script_due_thread() : 0);
    if (next && can_speak(next)) return give_floor(next, GRANT_LOOK);
    processes->run.progress++;
    if (chair.is_outside && !chair.aftermath_since) return;
    script_depart();
}

static bool is_settled(uint64_t now) {
    sound_alarms();
    if (chair.rested_at == processes->run.progress + 1) return true;
    if (!comes_to_rest(now)) return false;
    chair.rested_at = processes->run.progress + 1;
    EACH_PROCESS(process) if (is_gone(process)) forget(process);
    return true;
}

// All that are under control sleep in the kernel, where time is real.
static void keep_time(uint64_t length) {
    EACH_PROCESS(process) {
        clock_advance(length);
        sound_alarms();
        return;
    }
}

bool chair_attend(uint64_t now) {
    uint64_t since_last_look = now - chair.last_look;
    chair.last_look = now;
    bool is_wanted = chair.aftermath_since || (!chair.speaker && anyone_wants_floor());
    // The first process takes the floor by itself, before any other can want it.
    enum process_state first = LOAD(processes->places->state);
    if (!chair.arrival_count && (first == PROCESS_SPEAKING || first == PROCESS_WAITING)) {
        chair.speaker = processes->places;
        *arrival_of(chair.speaker) = ++chair.arrival_count;
    }
    if (chair.speaker) {
        if (LOAD(chair.speaker->state) == PROCESS_WAITING) {
            take_floor();
        } else if (chair.speaker->is_replaced ||
                   (processes_are_several() && is_gone(chair.speaker))) {
            STORE(processes->run.is_shared, true);
            forget(chair.speaker);
        } else {
            return false;
        }
    } else if (!is_wanted) {
        if (chair.arrival_count) keep_time(since_last_look);
        processes->run.progress++;
        return false;
    }
    if (!is_settled(now)) return true;
    if (script_is_playing()) pass_by_script();
    if (!script_is_playing() && !chair.speaker) pass_by_choice();
    return chair.speaker;
}

bool chair_deals_with_sleeper(uint64_t gate, bool is_busy, uint64_t now) {
    if (!follows_children || !anyone_wants_floor() || all_tasks_wait_forever(chair.speaker->pid))
        return false;
    if (!is_busy && !comes_to_rest(now)) return true;
    if (script_is_playing() && !script_expects_sleep()) {
        if (is_busy || chair.is_outside) return false;
        script_depart();
    }
    if (!__atomic_compare_exchange_n(&channel->watch.gate, &gate, gate + 1, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        return true;
    STORE(chair.speaker->state, PROCESS_ASLEEP);
    take_floor_unasked();
    chair_attend(now);
    return true;
}

bool chair_is_over(pid_t run, uint64_t now, int *status) {
    int ending;
    for (pid_t child; (child = waitpid(-1, &ending, WNOHANG)) > 0;) {
        if (child != run) continue;
        chair.status = ending;
        chair.aftermath_since = now;
        processes->run.progress++;
    }
    // While gdb is there, a parent may outlive the child that has ended the run.
    if (LOAD(channel->tally.status)) {
        *status = SIGKILL;
        if (!debugger_has_run()) return true;
    } else if (chair.aftermath_since) {
        *status = chair.status ? chair.status : W_EXITCODE(processes->run.first_status & 0xFF, 0);
    }
    if (!chair.aftermath_since) return false;
    return WIFSIGNALED(chair.status) || !processes_are_several() || chair.is_done ||
           LOAD(channel->tally.verdict) ||
           (now - chair.aftermath_since > LONGEST_AFTERMATH && !debugger_has_run());
}
