#include "sched/call_pairs.h"

#include "ipc/channel.h"
#include "sched/call_breakpoints.h"
#include "sched/spin.h"

#include <sys/mman.h>

enum { REPORTED_SIZE = 1 << 23, MAX_PARTNERS = 64 };

bool calls_are_followed;
uint32_t calls_entered;

// While one thread keeps the turn the others stay where they are, so a call that it enters again
// adds nothing. That stretch is an epoch.
static uint32_t epoch = 1, epoch_of_partners;
static uint32_t partners[MAX_PARTNERS], partner_count;

// Shared by all runs of this fork server. A collision only causes a repeat.
static uint32_t *reported;

void calls_prepare(void) {
    call_tree_prepare();
    breakpoints_prepare();
    reported = reserve(0, REPORTED_SIZE * sizeof *reported);
    if (SYS(SYS_mmap, reported, REPORTED_SIZE * sizeof *reported, PROT_READ | PROT_WRITE,
            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) < 0)
        channel_refuse(LIMIT_ADDRESS_SPACE);
}

static bool is_reporting(void) { return channel->plan.extras & EXTRA_CALLS; }

void calls_note_new_thread(void) {
    if (calls_are_followed || live_count < 2) return;
    calls_are_followed = is_reporting() || channel->plan.call_control;
    breakpoints_start();
}

GENERAL_REGISTERS_ONLY __attribute__((noinline, no_caller_saved_registers)) void
calls_enter(struct thread *thread) {
    // A signal handler may have interrupted this very function.
    if (thread->state != THREAD_READY || thread->inside || thread->is_entering) return;
    STORE(thread->is_entering, true);
    uint32_t number = call_innermost(thread), previous = thread->last_call;
    struct call *call = &call_tree[number];
    thread->last_call = number;
    bool is_delayed = ++channel->tally.calls == breakpoints_next_delay;
    if (number && (call->epoch != epoch || is_delayed) && !call->is_entered) {
        call->epoch = epoch;
        call->previous = previous;
        call->is_entered = true;
        call->next_entered = calls_entered;
        calls_entered = number;
        thread->limit = 0;
        thread->limit_unless_recording = 0;
    }
    STORE(thread->is_entering, false);
}

struct edge_report {
    struct event event;
    uint32_t *slot, tag;
};

static struct edge_report edge_report(enum event_kind kind, uint64_t first, uint64_t second) {
    uint64_t hash = scramble(MIN(first, second) + scramble(MAX(first, second) + kind));
    struct event event = {.kind = kind, .address = first, .value = second};
    return (struct edge_report){event, &reported[hash % REPORTED_SIZE], hash >> 32 | 1};
}

static bool is_new(struct edge_report what) { return *what.slot != what.tag; }

static void emit_once(struct edge_report what) {
    if (!is_new(what)) return;
    channel_emit(what.event);
    *what.slot = what.tag;
}

static void announce(const struct call *call) {
    struct edge_report what = edge_report(EVENT_CALL, call->name, call->function);
    if (!is_reporting() || !is_new(what)) return;
    emit_once(what);
    if (call->parent)
        emit_once(edge_report(EVENT_ADJACENT, call_tree[call->parent].name, call->name));
}

static void find_partners(const struct thread *running) {
    epoch_of_partners = epoch;
    partner_count = 0;
    EACH_LIVE(thread) {
        if (thread == running || !thread->is_pending || spin_is_blocked(thread)) continue;
        uint32_t call = call_innermost(thread), known = 0;
        while (known < partner_count && partners[known] != call) known++;
        if (call && known == partner_count && known < MAX_PARTNERS)
            partners[partner_count++] = call;
    }
}

// A thread inside a call is inside its callers too. They go first, so a known pair has known ones.
static void report_pairs(uint32_t own, uint32_t other) {
    if (!own || !other) return;
    struct edge_report what =
        edge_report(EVENT_CONCURRENT, call_tree[own].name, call_tree[other].name);
    if (!is_new(what)) return;
    report_pairs(call_tree[own].parent, other);
    report_pairs(own, call_tree[other].parent);
    emit_once(what);
}

static void report(uint32_t number) {
    for (uint32_t i = 0; i < partner_count; i++) report_pairs(number, partners[i]);
}

void calls_catch_up(struct thread *thread) {
    if (thread->is_entering) return;
    if (is_reporting() && epoch_of_partners != epoch) find_partners(thread);
    call_tree_name_all(announce);
    while (calls_entered) {
        uint32_t number = calls_entered;
        struct call *call = &call_tree[number];
        calls_entered = call->next_entered;
        call->is_entered = false;
        if (is_reporting() && call->previous)
            emit_once(edge_report(EVENT_ADJACENT, call_tree[call->previous].name, call->name));
        report(number);
        if (thread == self && channel->plan.call_control) breakpoints_see(thread, call);
    }
}

void calls_end_turn(struct thread *last) {
    uint32_t own = last == self && !last->is_entering ? call_innermost(last) : 0;
    calls_catch_up(last);
    report(own);
    epoch++;
}
