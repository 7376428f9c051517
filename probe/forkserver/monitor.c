#include "forkserver/monitor.h"

#include "base/kill.h"
#include "detect/debugger.h"
#include "forkserver/process_scheduler.h"
#include "forkserver/server_run.h"
#include "ipc/client.h"
#include "ipc/process_tree.h"
#include "ipc/tasks.h"
#include "sched/interrupts.h"
#include "sched/timers.h"

#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

// A program that has slept in the kernel once is likely to do so again soon.
#define SHORTEST_TICK (50 * MICROSECOND)
#define LONGEST_TICK MILLISECOND
// Deadheat checks its limits and Ctrl-C whenever it hears from the server.
#define LONGEST_SILENCE (20 * MILLISECOND)
#define SIGNAL_AFTER_VERDICT (50 * MILLISECOND)
#define KILL_AFTER_VERDICT (500 * MILLISECOND)

struct monitor {
    pid_t first; // the process that the server forked
    pid_t run;   // the one that is under control, or has the run token; 0 while there is none
    uint64_t run_epoch, epoch_since, last_look, last_message, verdict_at;
    uint64_t user_time; // of the running thread, some time after the epoch began; or NEVER
    bool has_signalled;
};

static uint64_t tick = LONGEST_TICK;

void monitor_send(int link_socket, enum message message) {
    char byte = (char)message;
    SYS(SYS_sendto, link_socket, &byte, 1, MSG_NOSIGNAL, NULL, 0);
}

static void give_verdict(struct monitor *monitor, enum failure_kind verdict, uint64_t now) {
    if (monitor->verdict_at) return;
    STORE(channel->tally.verdict, verdict);
    monitor->verdict_at = now;
}

// No thread is in the probe to keep the clock, so the server does.
static void keep_time(struct monitor *monitor, uint64_t now) {
    uint64_t outside = __atomic_add_fetch(&channel->watch.outside_time, now - monitor->last_look,
                                          __ATOMIC_RELAXED);
    if (alarm_claim(channel->tally.clock + outside)) {
        if (process_tree_has(monitor->run)) kill_process(monitor->run, SIGALRM);
    } else if (!channel->watch.alarm_deadline && all_tasks_wait_forever(monitor->run)) {
        give_verdict(monitor, FAILURE_DEADLOCK, now);
    } else if (client) {
        server_run_poll(now);
    }
}

// A signal can cut a system call short, so none is sent before the thread is seen to compute.
static bool has_computed_long(struct monitor *monitor, pid_t task, uint64_t now) {
    if (now - monitor->epoch_since < 2 * LONGEST_TICK) return false;
    uint64_t time = task_user_time(monitor->run, task);
    monitor->user_time = MIN(monitor->user_time, time);
    return time - monitor->user_time >= USER_TIME_BEFORE_SAMPLE;
}

static void sample(struct monitor *monitor, pid_t task, uint64_t now) {
    enum sampling_time time = channel->watch.sampling;
    if (time != SAMPLE_NEVER && has_parked_thread() &&
        (time == SAMPLE_SOON || has_computed_long(monitor, task, now)) &&
        process_tree_has(monitor->run))
        kill_task(monitor->run, task, SAMPLE_SIGNAL);
}

static void inspect_running_thread(struct monitor *monitor, uint64_t run_epoch, uint64_t now) {
    pid_t task = (pid_t)channel->watch.running_tid;
    char state = task_state(monitor->run, task);
    if (state == 'R' && LOAD(channel->watch.run_epoch) == run_epoch) sample(monitor, task, now);
    bool is_stopped = state == 't' || state == 'T';
    // Time at a debugger's breakpoint is not spent in computing. Otherwise a stopped process waits
    // for another.
    bool is_asleep = state == 'S' || (is_stopped && processes_are_several() && !debugger);
    if (is_stopped) monitor->epoch_since = now;
    if (!is_asleep && now - monitor->epoch_since < BUSY_AFTER) return;
    struct process *current = current_process();
    // A program that the probe cannot enter does not say that it has taken the other's place.
    if (current && LOAD(current->is_executing)) {
        current->is_replaced = true;
    } else if ((!is_stopped && request_take_over(current, run_epoch)) ||
               process_scheduler_preempt(run_epoch, !is_asleep, now)) {
        tick = SHORTEST_TICK;
    } else if (!is_stopped) {
        keep_time(monitor, now);
    }
}

static void look(struct monitor *monitor, uint64_t now) {
    tick = MIN(tick + tick / 4, LONGEST_TICK);
    if (follows_children) {
        if (process_scheduler_poll(now)) tick = SHORTEST_TICK;
        monitor->run = current_process() ? current_process()->pid : 0;
    }
    uint64_t run_epoch = LOAD(channel->watch.run_epoch);
    if (client && (!monitor->run || channel->plan.is_plain)) {
        server_run_poll(now);
    } else if (run_epoch != monitor->run_epoch) {
        monitor->run_epoch = run_epoch;
        monitor->epoch_since = now;
        monitor->user_time = NEVER;
    } else if ((run_epoch & 1) && monitor->run) {
        inspect_running_thread(monitor, run_epoch, now);
    }
    if (channel->watch.sampling == SAMPLE_SOON)
        tick = MIN(tick, SHORTEST_TICK + (now - monitor->epoch_since) / 8);
}

static void enforce_verdict(struct monitor *monitor, uint64_t now) {
    if (debugger_has_run() && monitor->has_signalled) return;
    bool is_overdue = now - monitor->verdict_at >= KILL_AFTER_VERDICT;
    if (is_overdue && follows_children) STORE(channel->tally.status, SIGKILL);
    if (!process_tree_has(monitor->run)) return;
    if (is_overdue) kill_process(monitor->run, SIGKILL);
    bool is_due = now - monitor->verdict_at >= SIGNAL_AFTER_VERDICT ||
                  channel->tally.verdict == FAILURE_DEADLOCK;
    if (!is_due || monitor->has_signalled) return;
    monitor->has_signalled = true;
    kill_task(monitor->run, channel->watch.running_tid, VERDICT_SIGNAL);
}

static void pass_on_signal(pid_t run, int child_events) {
    struct signalfd_siginfo event = {.ssi_signo = SIGCHLD};
    SYS(SYS_read, child_events, &event, sizeof event);
    if (event.ssi_signo != SIGCHLD && event.ssi_pid != (uint32_t)run && process_tree_has(run))
        kill_process(run, event.ssi_signo);
}

static bool has_ended(struct monitor *monitor, const struct pollfd *child_events, int *status) {
    if (client) monitor->run = server_run_process();
    if (child_events->revents)
        pass_on_signal(client ? monitor->run : monitor->first, child_events->fd);
    if (follows_children)
        return process_scheduler_is_over(monitor->first, monitor->last_look, status);
    if (!client)
        return child_events->revents && waitpid(monitor->run, status, WNOHANG) == monitor->run;
    bool is_over = server_run_is_over(status);
    monitor->run = server_run_process();
    return is_over;
}

int monitor_run(pid_t run, int link_socket, int child_events) {
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    struct monitor monitor = {.first = run, .run = run, .last_look = now, .last_message = now};
    struct pollfd sources[] = {{link_socket, POLLIN, 0}, {child_events, POLLIN, 0}};
    for (int status;; monitor.last_look = now) {
        struct timespec timeout = to_timespec(tick);
        SYS(SYS_ppoll, sources, 2, &timeout, NULL, 0);
        if (has_ended(&monitor, &sources[1], &status)) return status;
        now = sys_clock(CLOCK_MONOTONIC);
        if (sources[0].revents) {
            // Deadheat has gone, or else says that the time is up.
            if (SYS(SYS_read, link_socket, &(char){0}, 1) != 1) return SIGKILL;
            give_verdict(&monitor, FAILURE_TIMEOUT, now);
        }
        look(&monitor, now);
        if (monitor.verdict_at) enforce_verdict(&monitor, now);
        if (LOAD(channel->ring_head) - LOAD(channel->ring_tail) > RING_EVENTS / 8 ||
            now - monitor.last_message > LONGEST_SILENCE ||
            __atomic_exchange_n(&processes->run.has_question, false, __ATOMIC_SEQ_CST)) {
            monitor_send(link_socket, MESSAGE_DRAIN);
            monitor.last_message = now;
        }
    }
}
