#include "state/thread.h"

#include "base/kill.h"
#include "ipc/park_slots.h"
#include "ipc/processes.h"
#include "state/modules.h"

#include <sys/auxv.h>
#include <sys/stat.h>

// Far above the rank of any thread that main creates.
enum { FIRST_ADOPTED_RANK = 1000000, MAX_THREADS_A_RUN = (1 << 24) - 1, RECENTLY_ENDED = 64 };

__thread struct thread *self;
struct thread *live[MAX_LIVE_THREADS];
uint32_t live_count;
bool has_had_rivals;

static struct thread *records;
static bool records_latch, main_ended;
static uint32_t free_records[MAX_LIVE_THREADS], free_record_count, records_used;
static uint32_t adopted, ended, first_index;
static uint64_t first_name = MAIN_THREAD_NAME;
static pid_t ended_tids[RECENTLY_ENDED];

void threads_prepare(void) { records = reserve(0, sizeof *records * MAX_LIVE_THREADS); }

struct thread *thread_allocate(void) {
    latch_take(&records_latch);
    uint32_t record = free_record_count ? free_records[--free_record_count] : records_used++;
    latch_drop(&records_latch);
    if (record >= MAX_LIVE_THREADS) channel_refuse(LIMIT_THREADS);
    struct thread *thread = &records[record];
    fill_bytes(thread, 0, offsetof(struct thread, deferred));
    thread->park_slot = park_slot_take();
    thread->inside = true;
    thread->mask_changes = 1;
    thread->step.kind = STEP_YIELD;
    return thread;
}

void thread_release(struct thread *thread) {
    park_slot_release(thread->park_slot);
    latch_take(&records_latch);
    free_records[free_record_count++] = thread - records;
    latch_drop(&records_latch);
}

void thread_bind(struct thread *thread, size_t stack_size) {
    // A page covers the frames between this one and the thread's first.
    thread->stack_high = (uintptr_t)__builtin_frame_address(0) + 4096;
    thread->stack_low = thread->stack_high - stack_size;
    stack_t alternate = {.ss_sp = thread->signal_stack, .ss_size = sizeof thread->signal_stack};
    SYS(SYS_sigaltstack, &alternate, NULL);
    self = thread;
    STORE(thread->tid, (pid_t)SYS(SYS_gettid));
}

// The birth is an EVENT_THREAD that lacks only its kind and its thread.
static void announce(struct thread *thread, uint64_t creator_name, struct event birth) {
    if (processes->run.threads == MAX_THREADS_A_RUN) channel_refuse(LIMIT_THREADS);
    birth.kind = EVENT_THREAD;
    birth.thread = thread->index = processes->run.threads++;
    thread->name = thread->index ? creator_name * THREAD_NAME_FACTOR + birth.nth : MAIN_THREAD_NAME;
    if (thread->index) channel_emit(birth);
    processes->slot_threads[thread->park_slot] = thread->index + 1;
    thread->is_first = live_count == 0;
    if (thread->is_first) {
        first_index = thread->index;
        first_name = thread->name;
    }
    live[live_count++] = thread;
    has_had_rivals |= live_count > 1;
}

void thread_announce(struct thread *thread, struct thread *creator, uint32_t context) {
    struct event birth = {.value = first_index, .address = site_of((uintptr_t)thread->routine + 1)};
    if (creator) {
        birth.nth = ++creator->children;
        birth.value = creator->index;
        birth.context = context;
    } else if (live_count > 0) {
        birth.nth = FIRST_ADOPTED_RANK + adopted++;
    } else if (processes->run.threads > 0) {
        birth.nth = EXECUTED_RANK + ++processes->run.executed;
        birth.address = site_of(getauxval(AT_ENTRY) + 1);
    }
    announce(thread, creator ? creator->name : first_name, birth);
}

void thread_announce_forked(struct thread *thread, uint32_t context) {
    records_latch = main_ended = false;
    EACH_LIVE(other) if (other != thread) free_records[free_record_count++] = other - records;
    live_count = adopted = 0;
    struct event birth = {
        .value = thread->index, .nth = FORKED_RANK + thread->forks, .context = context};
    thread->children = thread->forks = 0;
    thread->mask_changes++;
    thread->park_slot = park_slot_take();
    thread->tid = (pid_t)SYS(SYS_gettid);
    announce(thread, thread->name, birth);
}

void thread_retire(struct thread *thread) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < live_count; i++)
        if (live[i] != thread) live[kept++] = live[i];
    live_count = kept;
    thread->retired = true;
    processes->slot_threads[thread->park_slot] = 0;
    if (thread->is_first) {
        main_ended = true;
    } else {
        ended_tids[ended++ % RECENTLY_ENDED] = thread->tid;
    }
}

struct thread *thread_with_handle(pthread_t handle) {
    EACH_LIVE(thread) if (thread->handle == handle) return thread;
    return NULL;
}

static bool more_tasks_than_threads(void) {
    struct stat tasks = {0};
    if (SYS(SYS_stat, "/proc/self/task", &tasks) < 0) return false;
    // The folder has two links and one for each task. An ended main stays as a zombie, and a
    // thread that ends still chooses its successor.
    return tasks.st_nlink - 2 > live_count + main_ended + (self->retired && !self->is_first);
}

bool threads_unknown(void) {
    if (!more_tasks_than_threads()) return false;
    long process = SYS(SYS_getpid);
    uint64_t give_up = sys_clock(CLOCK_MONOTONIC) + 100 * MILLISECOND;
    for (int i = 0; i < RECENTLY_ENDED; i++) {
        if (ended_tids[i] == self->tid) continue;
        while (ended_tids[i] && kill_task(process, ended_tids[i], 0) == 0 &&
               sys_clock(CLOCK_MONOTONIC) < give_up)
            SYS(SYS_sched_yield);
        ended_tids[i] = 0;
    }
    return more_tasks_than_threads();
}
