// The client moves in step with the server: whenever the server has done something that the client
// can notice, the run waits until the client sleeps again. To the scheduler, the client is
// therefore infinitely fast, and only the client's own sleeps take time.
#include "sched/server_mode.h"

#include "base/libc_layouts.h"
#include "detect/debugger.h"
#include "detect/failure.h"
#include "ipc/clock.h"
#include "sched/kernel_blocked.h"

// A server that listens but is never seen to wait is taken as ready after this much of its time.
#define READY_AFTER SECOND
// After the client's end the clock runs on this far, which overtakes a sleep(1) in a teardown.
#define TEARDOWN_TIME (2 * SECOND)
// Beyond the client's usual sleeps, a hold waits this long for the network stack.
#define LEAST_PATIENCE (2 * MILLISECOND)

// What a server that is never idle may do before it is taken as ready, and after the client's end.
enum { MOST_WORK = 5000000, MOST_EMPTY_ACCEPTS = 200 };

struct moment {
    uint64_t time, work;
    bool has_come;
};

static struct moment first_endpoint, client_end;
static uint64_t held_for_client, empty_accept_work;
static bool has_just_started;

// Stalls are left out, so that a hold neither starts the client nor ends the run.
static struct moment present(void) {
    uint64_t work = work_done() - channel->tally.other_work + empty_accept_work;
    return (struct moment){clock_now() - channel->tally.stalled, work, true};
}

static void note_events(void) {
    if (!first_endpoint.has_come && LOAD(client->run.endpoints)) first_endpoint = present();
    if (client_end.has_come || !client_is(CLIENT_ENDED)) return;
    client_end = present();
    await_signal_delivery();
}

static bool has_passed(const struct moment *since, uint64_t time) {
    struct moment now = present();
    return since->has_come && (now.time - since->time > time || now.work - since->work > MOST_WORK);
}

bool server_mode_catch_up(void) {
    uint32_t sleepers = kernel_blocked_count;
    client_settle();
    note_events();
    kernel_blocked_settle();
    EACH_LIVE(thread) if (thread->state == THREAD_BLOCKED && wait_is_over(thread)) return true;
    return kernel_blocked_count != sleepers;
}

void server_mode_start_client(void) {
    if (LOAD(client->run.is_wanted)) return;
    client_want();
    client_settle();
    has_just_started = true;
    // A decision that moves the clock is always saved.
    clock_advance(1);
}

bool server_mode_take_start(void) {
    bool result = has_just_started;
    has_just_started = false;
    return result;
}

_Noreturn static void end_run(void) {
    debugger_at_exit();
    STORE(client->run.has_ended_run, true);
    channel_end_run();
}

static bool someone_awaits_caller(void) {
    EACH_LIVE(thread) {
        if (thread->state == THREAD_BLOCKED && thread->wait.outside &&
            thread->wait.descriptor_count)
            return true;
    }
    return kernel_blocked_count > 0 && kernel_blocked_may_wake(true);
}

static bool starts_client(const struct idle_summary *summary) {
    uint64_t needed = summary->has_holds ? MAX(client->usual_endpoints, 1) : 1;
    if (LOAD(client->run.endpoints) < needed) return false;
    bool is_overdue =
        !summary->has_holds && !summary->is_deadlock && summary->until_deadline > READY_AFTER;
    if (!someone_awaits_caller() && !is_overdue) return false;
    client->run.began_during_hold = summary->has_holds;
    server_mode_start_client();
    return true;
}

static const struct thread *owner_awaited_by(const struct thread *waiter) {
    const struct wait *wait = &waiter->wait;
    if (waiter->state != THREAD_BLOCKED || !wait->mutex || wait->woken || wait->deadline != NEVER)
        return NULL;
    EACH_LIVE(thread) if (thread->tid == mutex_owner(wait->mutex)) return thread;
    return NULL;
}

// Some thread of a server always waits for the outside, so its deadlocks are never of all threads.
static bool has_lock_cycle(void) {
    EACH_LIVE(thread) {
        const struct thread *next = owner_awaited_by(thread);
        // A thread may take a mutex twice on purpose, for another to unlock.
        if (next == thread) continue;
        for (uint32_t hops = 0; next && hops < live_count; hops++, next = owner_awaited_by(next))
            if (next == thread) return true;
    }
    return false;
}

// A hold that cannot be met should cost little more than the client's own sleeps do.
static bool has_patience(void) {
    return held_for_client < LEAST_PATIENCE + client->usual_wait + client->usual_wait / 2;
}

static bool has_teardown_left(const struct idle_summary *summary) {
    uint64_t spent = present().time - client_end.time;
    return summary->until_deadline <= TEARDOWN_TIME - MIN(spent, TEARDOWN_TIME);
}

bool server_mode_idle(struct idle_summary *summary) {
    client->run.has_waited_in_hold |= summary->has_holds;
    if (!LOAD(client->run.is_wanted)) return starts_client(summary);
    if (!summary->has_holds && has_lock_cycle()) failure_report_stuck(FAILURE_DEADLOCK);
    if (!client_end.has_come) {
        // The server's timeouts must not overtake a client that sleeps.
        summary->is_outside = summary->has_holds ? has_patience() : !summary->is_deadlock;
        return false;
    }
    summary->is_outside = false;
    if (!summary->has_holds && !summary->is_deadlock && !has_teardown_left(summary)) end_run();
    return false;
}

void server_mode_check_busy(void) {
    note_events();
    if (has_passed(&client_end, NEVER)) end_run();
    if (has_passed(&first_endpoint, READY_AFTER)) server_mode_start_client();
}

void server_mode_note_empty_accept(void) {
    if (live_count == 1) empty_accept_work += MOST_WORK / MOST_EMPTY_ACCEPTS;
}

void server_mode_note_wait(uint64_t length, bool has_holds) {
    if (!LOAD(client->run.is_wanted)) return;
    client->run.waited += length;
    if (has_holds) held_for_client += length;
}
