#include "sched/call_pairs.h"

#include "base/call_rules.h"
#include "sched/call_breakpoints.h"
#include "sched/spin.h"

#include <sys/mman.h>

enum { MAX_PARTNERS = 64 };

bool calls_are_followed;
uint32_t calls_entered;

// While one thread keeps the turn the others stay where they are, so a call that it enters again
// adds nothing. That stretch is an epoch.
static uint32_t epoch = 1, epoch_of_partners;
static uint32_t partners[MAX_PARTNERS], partner_count;

// Shared by all runs of this fork server.
static uint32_t *reported;

void call_pairs_prepare(void) {
    call_tree_prepare();
    call_breakpoints_prepare();
    reported = reserve(0, CALL_REPORT_SLOTS * sizeof *reported);
    if (SYS(SYS_mmap, reported, CALL_REPORT_SLOTS * sizeof *reported, PROT_READ | PROT_WRITE,
            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) < 0)
        channel_refuse(LIMIT_ADDRESS_SPACE);
}

static bool is_reporting(void) { return channel->plan.extras & EXTRA_CALLS; }

void call_pairs_note_new_thread(void) {
    if (calls_are_followed || live_count < 2) return;
    calls_are_followed = is_reporting() || channel->plan.call_control;
    call_breakpoints_start();
}

GENERAL_REGISTERS_ONLY __attribute__((noinline, no_caller_saved_registers)) void
call_pairs_enter(struct thread *thread) {
    // A signal handler may have interrupted this very function.
    if (thread->state != THREAD_READY || thread->inside || thread->is_entering) return;
    STORE(thread->is_entering, true);
    uint32_t number = call_tree_innermost(thread), previous = thread->last_call;
    struct call *call = &call_tree[number];
    thread->last_call = number;
    bool is_delayed = ++channel->tally.calls == call_breakpoints_next_delay;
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

// Returns whether it was new.
static bool emit_once(enum event_kind kind, uint64_t first, uint64_t second) {
    struct call_report what = call_rules_report(reported, kind, first, second);
    if (!call_rules_is_new(what)) return false;
    channel_emit(what.event);
    *what.slot = what.tag;
    return true;
}

static void report_call(const struct call *call) {
    if (is_reporting() && emit_once(EVENT_CALL, call->name, call->function) && call->parent)
        emit_once(EVENT_ADJACENT, call_tree[call->parent].name, call->name);
}

static void find_partners(const struct thread *running) {
    epoch_of_partners = epoch;
    partner_count = 0;
    EACH_LIVE(thread) {
        if (thread == running || !thread->is_pending || spin_is_blocked(thread)) continue;
        uint32_t call = call_tree_innermost(thread), known = 0;
        while (known < partner_count && partners[known] != call) known++;
        if (call && known == partner_count && known < MAX_PARTNERS)
            partners[partner_count++] = call;
    }
}

// A thread in a call is in its callers too. Those go first, so the walk stops at a known pair.
static void report_pairs(uint32_t own, uint32_t other) {
    if (!own || !other) return;
    uint64_t first = call_tree[own].name, second = call_tree[other].name;
    if (!call_rules_is_new(call_rules_report(reported, EVENT_CONCURRENT, first, second))) return;
    report_pairs(call_tree[own].parent, other);
    report_pairs(own, call_tree[other].parent);
    emit_once(EVENT_CONCURRENT, first, second);
}

static void report_with_partners(uint32_t number) {
    for (uint32_t i = 0; i < partner_count; i++) report_pairs(number, partners[i]);
}

void call_pairs_catch_up(struct thread *thread) {
    if (thread->is_entering) return;
    if (is_reporting() && epoch_of_partners != epoch) find_partners(thread);
    call_tree_name_all(report_call);
    while (calls_entered) {
        uint32_t number = calls_entered;
        struct call *call = &call_tree[number];
        calls_entered = call->next_entered;
        call->is_entered = false;
        if (is_reporting() && call->previous)
            emit_once(EVENT_ADJACENT, call_tree[call->previous].name, call->name);
        report_with_partners(number);
        if (thread == self && channel->plan.call_control) call_breakpoints_check(thread, call);
    }
}

void call_pairs_end_turn(struct thread *last) {
    uint32_t own = last == self && !last->is_entering ? call_tree_innermost(last) : 0;
    call_pairs_catch_up(last);
    report_with_partners(own);
    epoch++;
}
