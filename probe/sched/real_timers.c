#include "sched/real_timers.h"

#include "base/real.h"

#include <sys/time.h>

enum { MAX_REAL_TIMERS = 256 };

static struct real_timer {
    timer_t timer;
    clockid_t clock;
    int signal;
    pid_t task; // 0 for any
    union sigval value;
} timers[MAX_REAL_TIMERS];
static uint32_t timer_count;

static struct real_timer *find(timer_t timer) {
    for (struct real_timer *each = timers; each < timers + timer_count; each++)
        if (each->timer == timer) return each;
    return NULL;
}

void real_timers_add(timer_t timer, clockid_t clock, const struct sigevent *event) {
    real_timers_remove(timer);
    if (timer_count == MAX_REAL_TIMERS) return;
    struct real_timer added = {timer, clock, SIGALRM, 0, {.sival_ptr = timer}};
    if (event) {
        added.task = event->sigev_notify == SIGEV_THREAD_ID ? event->_sigev_un._tid : 0;
        added.signal = added.task || event->sigev_notify == SIGEV_SIGNAL ? event->sigev_signo : 0;
        added.value = event->sigev_value;
    }
    timers[timer_count++] = added;
}

void real_timers_remove(timer_t timer) {
    struct real_timer *found = find(timer);
    if (found) *found = timers[--timer_count];
}

clockid_t real_timer_clock(timer_t timer) {
    const struct real_timer *found = find(timer);
    return found ? found->clock : -1;
}

int real_timer_signal(timer_t timer) {
    const struct real_timer *found = find(timer);
    return found ? found->signal : 0;
}

static bool is_blocked(int signal) {
    uint64_t mask = 0;
    SYS(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask >> (signal - 1) & 1;
}

static bool repeats(const struct itimerspec *setting) {
    return is_tick_period(to_nanoseconds(setting->it_interval));
}

// One that fires only once makes the thread late, which the plan's patience must allow.
static const struct real_timer *set_for(int signal, struct itimerspec *setting) {
    for (const struct real_timer *each = timers; each < timers + timer_count; each++) {
        if (each->signal != signal || (each->task && each->task != self->tid) ||
            REAL(timer_gettime)(each->timer, setting) < 0 || !to_nanoseconds(setting->it_value))
            continue;
        bool has_time =
            !channel->plan.extends_timeouts &&
            channel->tally.stalled + to_nanoseconds(setting->it_value) <= channel->plan.patience;
        if (repeats(setting) || has_time) return each;
    }
    return NULL;
}

static bool is_profiling(int signal) {
    struct itimerval setting = {{0, 0}, {0, 0}};
    if (signal == SIGPROF || signal == SIGVTALRM)
        SYS(SYS_getitimer, signal == SIGPROF ? ITIMER_PROF : ITIMER_VIRTUAL, &setting);
    return timerisset(&setting.it_value) && timerisset(&setting.it_interval);
}

bool real_timers_can_send(int signal) {
    struct itimerspec setting;
    return (set_for(signal, &setting) || is_profiling(signal)) && !is_blocked(signal);
}

bool real_timers_hurry(int signal) {
    if (!real_timers_can_send(signal)) return false;
    struct itimerspec setting;
    const struct real_timer *timer = set_for(signal, &setting);
    siginfo_t tick = {.si_signo = signal, .si_code = SI_KERNEL};
    if (timer) {
        channel->tally.stalled += repeats(&setting) ? 0 : to_nanoseconds(setting.it_value);
        tick.si_code = SI_TIMER;
        tick.si_value = timer->value;
        setting.it_value = setting.it_interval;
        REAL(timer_settime)(timer->timer, 0, &setting, NULL);
    }
    return SYS(SYS_rt_tgsigqueueinfo, SYS(SYS_getpid), self->tid, signal, &tick) == 0;
}
