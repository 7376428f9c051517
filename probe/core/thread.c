#include "core/thread.h"

#include "core/contexts.h"
#include "core/modules.h"
#include "core/policy.h"

#include <sys/stat.h>

// Far above the rank of any thread that main creates.
enum { FIRST_ADOPTED_RANK = 1000000, MAX_THREADS_A_RUN = (1 << 24) - 1, RECENTLY_ENDED = 64 };

__thread struct thread *self;
struct thread *live[MAX_LIVE_THREADS];
uint32_t live_count;

static struct thread *records;
static bool records_latch, main_ended;
static uint32_t free_seats[MAX_LIVE_THREADS], free_seat_count;
static uint32_t announced, adopted, ended;
static pid_t ended_tids[RECENTLY_ENDED];

void threads_prepare(void) { records = reserve(0, sizeof *records * MAX_LIVE_THREADS); }

struct thread *thread_allocate(void) {
    latch_take(&records_latch);
    uint32_t seat = free_seat_count ? free_seats[--free_seat_count] : channel->watch.seats_used++;
    latch_drop(&records_latch);
    if (seat >= MAX_LIVE_THREADS) channel_refuse(LIMIT_THREADS);
    struct thread *thread = &records[seat];
    fill_bytes(thread, 0, offsetof(struct thread, deferred));
    thread->seat = seat;
    thread->inside = true;
    thread->step.kind = STEP_YIELD;
    channel->seats[seat] = (struct seat){0, 0};
    return thread;
}

void thread_release(struct thread *thread) {
    latch_take(&records_latch);
    free_seats[free_seat_count++] = thread->seat;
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

void thread_announce(struct thread *thread, struct thread *creator) {
    if (announced == MAX_THREADS_A_RUN) channel_refuse(LIMIT_THREADS);
    thread->index = announced++;
    live[live_count++] = thread;
    thread->name = MAIN_THREAD_NAME;
    if (thread->index > 0) {
        uint32_t rank = creator ? ++creator->children : FIRST_ADOPTED_RANK + adopted++;
        thread->name = (creator ? creator->name : MAIN_THREAD_NAME) * THREAD_NAME_FACTOR + rank;
        uint32_t creation = creator ? context_publish(context_of_step(creator)) : 0;
        channel_emit((struct event){.kind = EVENT_THREAD,
                                    .thread = thread->index,
                                    .value = creator ? creator->index : 0,
                                    .nth = rank,
                                    .address = site_of((uintptr_t)thread->routine + 1),
                                    .context = creation});
    }
    policy_welcome(thread);
    calls_welcome();
}

void thread_retire(struct thread *thread) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < live_count; i++)
        if (live[i] != thread) live[kept++] = live[i];
    live_count = kept;
    thread->retired = true;
    if (thread->index == 0) {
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
    return tasks.st_nlink - 2 > live_count + main_ended + (self->retired && self->index > 0);
}

bool threads_unknown(void) {
    if (!more_tasks_than_threads()) return false;
    long process = SYS(SYS_getpid);
    uint64_t give_up = sys_clock(CLOCK_MONOTONIC) + 100 * MILLISECOND;
    for (int i = 0; i < RECENTLY_ENDED; i++) {
        if (ended_tids[i] == self->tid) continue;
        while (ended_tids[i] && SYS(SYS_tgkill, process, ended_tids[i], 0) == 0 &&
               sys_clock(CLOCK_MONOTONIC) < give_up)
            SYS(SYS_sched_yield);
        ended_tids[i] = 0;
    }
    return more_tasks_than_threads();
}
