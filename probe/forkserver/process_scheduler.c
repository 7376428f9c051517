// The run token goes round the processes in order of arrival, and only while all else in the run
// sleeps, so that no choice depends on how fast the kernel is. When each has looked and found
// nothing to run, one is told to move the clock or end a hold, as it would if it were alone.
// Programs that are not under control, such as a shell, run freely meanwhile.
#include "forkserver/process_scheduler.h"

#include "base/kill.h"
#include "detect/debugger.h"
#include "ipc/clock.h"
#include "ipc/park_slots.h"
#include "ipc/process_tree.h"
#include "ipc/tasks.h"
#include "sched/replay.h"

#include <signal.h>
#include <sys/wait.h>

// A process that computes for longer is left to run beside the others until it next sleeps.
#define QUIESCENCE_TIMEOUT (100 * MILLISECOND)

// What the children get once the first process has ended: real time, and moves of the clock.
#define GRACE_PERIOD SECOND
enum { MOST_WAITS_IN_GRACE = 64 };

static struct {
    struct process *current, *previous;
    uint64_t quiescent_at; // the progress at which all were last seen to sleep, plus 1
    uint64_t busy_since, last_look, grace_since, grace_waits;
    uint64_t arrivals[MAX_PROCESSES], arrival_count;
    bool stays_busy, is_outside, is_done;
    int status;
} scheduler;

#define EACH_PROCESS(name)                                                                         \
    for (struct process *name = processes->places;                                                 \
         (name) < processes->places + MIN(LOAD(processes->run.places_used), MAX_PROCESSES);        \
         (name)++)                                                                                 \
        if (LOAD((name)->state) != PROCESS_ABSENT)

// A null process stands for any.
static bool owns_slot(const struct process *process, uint64_t slot) {
    return !process || processes->slot_owners[slot] == process - processes->places + 1;
}

static uint64_t slots_used(void) { return MIN(channel->watch.slots_used, MAX_LIVE_THREADS); }

static struct park_slot *parked_slot_of(const struct process *process) {
    for (uint64_t i = 0; i < slots_used(); i++)
        if (LOAD(channel->park_slots[i].parked) && owns_slot(process, i))
            return &channel->park_slots[i];
    return NULL;
}

bool has_parked_thread(void) { return parked_slot_of(NULL) || processes_are_several(); }

bool request_take_over(const struct process *process, uint64_t run_epoch) {
    struct park_slot *slot = parked_slot_of(process);
    if (!slot) return false;
    STORE(channel->watch.take_over_epoch, run_epoch);
    park_slot_order(slot, PARK_TAKE_OVER, true);
    return true;
}

void process_scheduler_begin(void) {
    fill_bytes(processes->places, 0,
               MIN(processes->run.places_used, MAX_PROCESSES) * sizeof *processes->places);
    fill_bytes(processes->slot_owners, 0, sizeof processes->slot_owners);
    fill_bytes(processes->slot_threads, 0, sizeof processes->slot_threads);
    fill_bytes(processes->parked, 0, sizeof processes->parked);
    fill_bytes(processes->point_progress, 0,
               MIN(channel->plan.point_count, MAX_POINTS) * sizeof *processes->point_progress);
    fill_bytes(&processes->run, 0, sizeof processes->run);
    fill_bytes(&scheduler, 0, sizeof scheduler);
}

struct process *current_process(void) {
    // Only the fork server sets it, so a run's copy is always null.
    return scheduler.current;
}

// The channel has room for one alarm, which is the current process's.
static void take_token(void) {
    scheduler.current->alarm_deadline = channel->watch.alarm_deadline;
    scheduler.current->alarm_interval = channel->watch.alarm_interval;
    channel->watch.alarm_deadline = 0;
    scheduler.previous = scheduler.current;
    scheduler.current = NULL;
}

static uint64_t *arrival_of(const struct process *process) {
    return &scheduler.arrivals[process - processes->places];
}

static bool has_process_besides(const struct process *process) {
    EACH_PROCESS(other) if (other != process) return true;
    return false;
}

static void give_token(struct process *process, enum grant grant) {
    enum process_state state = process->state;
    // The process tree may have been counted just before a fork, so the table has the last word.
    if (has_process_besides(process)) {
        STORE(processes->run.is_shared, true);
    } else if (!scheduler.stays_busy && !scheduler.grace_since && process_tree_size() == 1) {
        STORE(processes->run.is_shared, false);
    }
    scheduler.current = process;
    channel->watch.alarm_interval = process->alarm_interval;
    channel->watch.alarm_deadline = process->alarm_deadline;
    process->alarm_deadline = 0;
    if (state == PROCESS_NEW) *arrival_of(process) = ++scheduler.arrival_count;
    process->looked_at = processes->run.progress;
    process->has_arrived = state != PROCESS_WAITING;
    STORE(process->state, PROCESS_RUNNING);
    if (state == PROCESS_ASLEEP) {
        STORE(channel->watch.run_epoch, channel->watch.run_epoch + 1);
        request_take_over(process, channel->watch.run_epoch);
    } else {
        STORE(process->grant, grant);
        SYS(SYS_futex, &process->grant, FUTEX_WAKE, 1);
    }
}

static void revoke_token(void) {
    replay_leave_unseen();
    processes->run.progress++;
    take_token();
}

static void forget(struct process *process) {
    if (process == scheduler.current) {
        STORE(channel->watch.run_epoch, (channel->watch.run_epoch | 1) + 1);
        revoke_token();
    }
    for (uint64_t i = 0; i < slots_used(); i++)
        if (owns_slot(process, i)) park_slot_release(i);
    STORE(process->state, PROCESS_ABSENT);
    *process = (struct process){.pid = process->pid};
    STORE(process->pid, 0);
}

static bool is_gone(const struct process *process) {
    return LOAD(process->is_replaced) || process_has_ended(process->pid);
}

static bool becomes_quiescent(uint64_t now) {
    // The first call only takes the snapshot that the second must find unchanged.
    bool is_quiescent = process_tree_is_quiescent(0) || process_tree_is_quiescent(0);
    if (!scheduler.busy_since) scheduler.busy_since = now;
    uint64_t patience = scheduler.stays_busy ? MILLISECOND : QUIESCENCE_TIMEOUT;
    if (!is_quiescent && now - scheduler.busy_since < patience) return false;
    scheduler.busy_since = 0;
    scheduler.stays_busy = !is_quiescent;
    scheduler.is_outside = !is_quiescent || process_tree_awaits_outside();
    return true;
}

static bool wants_token(const struct process *process) {
    if (process->state == PROCESS_ASLEEP) return parked_slot_of(process);
    return process->state != PROCESS_RUNNING;
}

static bool anyone_wants_token(void) {
    EACH_PROCESS(process) if (wants_token(process)) return true;
    return false;
}

static bool can_take_token(const struct process *process) {
    return wants_token(process) && task_state(process->pid, process->pid) != 'T';
}

// Parents before their children, and siblings in order of creation.
static struct process *first_newcomer(void) {
    struct process *first = NULL;
    EACH_PROCESS(process) {
        if (process->state == PROCESS_NEW &&
            (!first || process_tree_rank(process->pid) < process_tree_rank(first->pid)) &&
            can_take_token(process))
            first = process;
    }
    return first;
}

// The first that fits of those that arrived after the previous process; or else of all.
static struct process *next_that(bool (*fits)(const struct process *)) {
    uint64_t after = scheduler.previous ? *arrival_of(scheduler.previous) + 1 : 0;
    struct process *next = NULL;
    EACH_PROCESS(process) {
        if (process->state != PROCESS_NEW && fits(process) &&
            (!next || *arrival_of(process) - after < *arrival_of(next) - after) &&
            can_take_token(process))
            next = process;
    }
    return next;
}

static bool may_have_work(const struct process *process) {
    return process->state == PROCESS_ASLEEP || process->request != REQUEST_WORK ||
           process->looked_at != processes->run.progress;
}

static bool has_holds(const struct process *process) { return process->idle_state.has_holds; }

static bool has_spinner(const struct process *process) { return process->idle_state.has_spinner; }

static bool is_stuck(const struct process *process) { return process->idle_state.is_stuck; }

static bool is_any(const struct process *process) { return process; }

static struct idle_state idle_state_of_all(void) {
    struct idle_state all = {.deadline = NEVER, .is_outside = scheduler.is_outside};
    EACH_PROCESS(process) {
        if (process->alarm_deadline) all.deadline = MIN(all.deadline, process->alarm_deadline);
        if (process->state != PROCESS_WAITING) continue;
        all.deadline = MIN(all.deadline, process->idle_state.deadline);
        all.is_outside |= process->idle_state.is_outside;
    }
    return all;
}

static void let_one_idle(void) {
    struct idle_state all = idle_state_of_all();
    struct process *chosen = next_that(has_holds);
    if (scheduler.grace_since) {
        all.is_outside = false;
        scheduler.is_done =
            !chosen && (all.deadline == NEVER || ++scheduler.grace_waits > MOST_WAITS_IN_GRACE);
    }
    if (!chosen) chosen = next_that(has_spinner);
    if (!chosen) chosen = next_that(is_stuck);
    if (!chosen) {
        chosen = next_that(is_any);
        // Only a process that is stuck by itself shows a deadlock.
        all.is_outside |= all.deadline == NEVER;
    }
    processes->run.progress++;
    if (!chosen || scheduler.is_done) return;
    chosen->idle_state.deadline = all.deadline;
    chosen->idle_state.is_outside = all.is_outside;
    give_token(chosen, GRANT_IDLE);
}

static struct process *process_of_thread(uint32_t thread) {
    for (uint64_t i = 0; i < slots_used(); i++)
        if (processes->slot_threads[i] == thread + 1 && processes->slot_owners[i])
            return &processes->places[(processes->slot_owners[i] - 1) % MAX_PROCESSES];
    return thread == processes->run.threads ? first_newcomer() : NULL;
}

static void pass_round_robin(void) {
    uint32_t due = processes->run.due_thread;
    struct process *next = due ? process_of_thread(due - 1) : NULL;
    if (!next || !can_take_token(next)) {
        processes->run.due_thread = 0;
        next = first_newcomer();
    }
    if (!next) next = next_that(may_have_work);
    if (next) {
        give_token(next, GRANT_LOOK);
    } else {
        let_one_idle();
    }
}

// Returns whether any was due.
static bool sound_alarms(void) {
    bool any = false;
    EACH_PROCESS(process) {
        if (!process->alarm_deadline || process->alarm_deadline > clock_now()) continue;
        process->alarm_deadline =
            process->alarm_interval ? clock_now() + process->alarm_interval : 0;
        pid_t id = LOAD(process->pid);
        if (process_tree_has(id)) kill_process(id, SIGALRM);
        any = true;
    }
    processes->run.progress += any;
    return any;
}

static void pass_by_replay(void) {
    struct process *last = scheduler.previous;
    if (last && last->state == PROCESS_WAITING && last->request == REQUEST_QUIESCENCE)
        return give_token(last, scheduler.is_outside ? GRANT_LOOK : GRANT_IDLE);
    // The first thread of a run needs no switch.
    if (processes->run.threads) replay_catch_up_clock();
    if (sound_alarms()) return;
    struct process *next = process_of_thread(processes->run.threads ? replay_due_thread() : 0);
    if (next && can_take_token(next)) return give_token(next, GRANT_LOOK);
    processes->run.progress++;
    if (scheduler.is_outside && !scheduler.grace_since) return;
    replay_diverge();
}

static bool is_settled(uint64_t now) {
    sound_alarms();
    if (scheduler.quiescent_at == processes->run.progress + 1) return true;
    if (!becomes_quiescent(now)) return false;
    scheduler.quiescent_at = processes->run.progress + 1;
    EACH_PROCESS(process) if (is_gone(process)) forget(process);
    return true;
}

// All that are under control sleep in the kernel, where time is real.
static void keep_time(uint64_t length) {
    if (!has_process_besides(NULL)) return;
    clock_advance(length);
    sound_alarms();
}

bool process_scheduler_poll(uint64_t now) {
    uint64_t since_last_look = now - scheduler.last_look;
    scheduler.last_look = now;
    bool is_wanted = scheduler.grace_since || (!scheduler.current && anyone_wants_token());
    // The first process takes the token by itself, before any other can want it.
    enum process_state first = LOAD(processes->places->state);
    if (!scheduler.arrival_count && (first == PROCESS_RUNNING || first == PROCESS_WAITING)) {
        scheduler.current = processes->places;
        *arrival_of(scheduler.current) = ++scheduler.arrival_count;
    }
    if (scheduler.current) {
        if (LOAD(scheduler.current->state) == PROCESS_WAITING) {
            take_token();
        } else if (scheduler.current->is_replaced ||
                   (processes_are_several() && is_gone(scheduler.current))) {
            STORE(processes->run.is_shared, true);
            forget(scheduler.current);
        } else {
            return false;
        }
    } else if (!is_wanted) {
        if (scheduler.arrival_count) keep_time(since_last_look);
        processes->run.progress++;
        return false;
    }
    if (!is_settled(now)) return true;
    if (replay_is_playing()) pass_by_replay();
    if (!replay_is_playing() && !scheduler.current) pass_round_robin();
    return scheduler.current;
}

bool process_scheduler_preempt(uint64_t run_epoch, bool is_busy, uint64_t now) {
    if (!follows_children || !anyone_wants_token() ||
        all_tasks_wait_forever(scheduler.current->pid))
        return false;
    if (!is_busy && !becomes_quiescent(now)) return true;
    if (replay_is_playing() && !replay_expects_sleep()) {
        if (is_busy || scheduler.is_outside) return false;
        replay_diverge();
    }
    if (!COMPARE_AND_SWAP(channel->watch.run_epoch, run_epoch, run_epoch + 1)) return true;
    STORE(scheduler.current->state, PROCESS_ASLEEP);
    revoke_token();
    process_scheduler_poll(now);
    return true;
}

bool process_scheduler_is_over(pid_t run, uint64_t now, int *status) {
    int ending;
    for (pid_t child; (child = waitpid(-1, &ending, WNOHANG)) > 0;) {
        if (child != run) continue;
        scheduler.status = ending;
        scheduler.grace_since = now;
        processes->run.progress++;
    }
    // While gdb is there, a parent may outlive the child that has ended the run.
    if (LOAD(channel->tally.status)) {
        *status = SIGKILL;
        if (!debugger_has_run()) return true;
    } else if (scheduler.grace_since) {
        *status =
            scheduler.status ? scheduler.status : W_EXITCODE(processes->run.first_status & 0xFF, 0);
    }
    if (!scheduler.grace_since) return false;
    return WIFSIGNALED(scheduler.status) || !processes_are_several() || scheduler.is_done ||
           LOAD(channel->tally.verdict) ||
           (now - scheduler.grace_since > GRACE_PERIOD && !debugger_has_run());
}
