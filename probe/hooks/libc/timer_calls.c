#include "hooks/libc/timer_calls.h"

#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/signals.h"
#include "hooks/libc/waiting.h"
#include "sched/descriptors.h"
#include "sched/outside.h"
#include "sched/real_timers.h"
#include "sched/signal_landing.h"
#include "sched/timers.h"

#include <sys/eventfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

// One that repeats is a heartbeat, and one that is set before there are threads is a watchdog.
static __thread uint64_t own_alarm;

uint64_t own_alarm_deadline(void) {
    bool is_handled =
        own_alarm && own_alarm == channel->watch.alarm_deadline && signal_is_handled(SIGALRM);
    return is_handled ? own_alarm : NEVER;
}

static uint64_t time_left(uint64_t deadline) {
    if (deadline == NEVER) return 0;
    return deadline > clock_now() ? deadline - clock_now() : 1;
}

EXPORT int timerfd_create(int clock, int flags) {
    bool is_modelled = controlled && (is_waiting_clock(clock) || clock == CLOCK_BOOTTIME) &&
                       !(flags & ~(TFD_CLOEXEC | TFD_NONBLOCK));
    if (!is_modelled) return REAL(timerfd_create)(clock, flags);
    int descriptor = eventfd(0, flags);
    struct thread *thread = descriptor < 0 ? NULL : probe_enter_adopting();
    if (!thread) return descriptor;
    bool has_room = timer_add(descriptor, clock);
    probe_leave(thread);
    if (has_room) return descriptor;
    close(descriptor);
    return fail_with(EMFILE);
}

static struct itimerspec setting_of(const struct timer *timer) {
    return (struct itimerspec){to_timespec(timer->interval),
                               to_timespec(time_left(timer->deadline))};
}

static bool is_valid_setting(int flags, const struct itimerspec *setting) {
    return !(flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) && setting &&
           is_valid_length(&setting->it_value) && is_valid_length(&setting->it_interval);
}

static void set_timer(int descriptor, int flags, const struct itimerspec *setting) {
    struct timer *timer = timer_find(descriptor);
    struct pollfd expired = {descriptor, POLLIN, 0};
    uint64_t count, length = to_nanoseconds(setting->it_value);
    if (SYS(SYS_poll, &expired, 1, 0) > 0) SYS(SYS_read, descriptor, &count, sizeof count);
    timer->interval = to_nanoseconds(setting->it_interval);
    timer->deadline = flags & TFD_TIMER_ABSTIME ? deadline_at(timer->clock, &setting->it_value)
                                                : deadline_after(length);
    if (!length) timer->deadline = NEVER;
    timers_fire();
}

EXPORT int timerfd_settime(int descriptor, int flags, const struct itimerspec *setting,
                           struct itimerspec *earlier) {
    struct thread *thread = probe_enter_adopting();
    if (thread) step_on_descriptor(thread, STEP_IO, descriptor, "timerfd_settime", CALLER);
    struct timer *timer =
        thread && is_valid_setting(flags, setting) ? timer_find(descriptor) : NULL;
    if (timer) {
        struct itimerspec old = setting_of(timer);
        set_timer(descriptor, flags, setting);
        if (earlier) *earlier = old;
    }
    if (thread) probe_leave(thread);
    return timer ? 0 : REAL(timerfd_settime)(descriptor, flags, setting, earlier);
}

EXPORT int timerfd_gettime(int descriptor, struct itimerspec *setting) {
    struct thread *thread = probe_enter_adopting();
    const struct timer *timer = thread ? timer_find(descriptor) : NULL;
    if (timer) *setting = setting_of(timer);
    if (thread) probe_leave(thread);
    return timer ? 0 : REAL(timerfd_gettime)(descriptor, setting);
}

static bool is_valid_timeval(struct timeval time) {
    return time.tv_sec >= 0 && (uint64_t)time.tv_usec < SECOND / MICROSECOND;
}

static struct timeval to_timeval(uint64_t nanoseconds) {
    struct timespec time = to_timespec(MIN(nanoseconds, NEVER - MICROSECOND) + MICROSECOND - 1);
    return (struct timeval){time.tv_sec, time.tv_nsec / (long)MICROSECOND};
}

static struct itimerval alarm_setting(void) {
    uint64_t deadline = channel->watch.alarm_deadline;
    return (struct itimerval){to_timeval(channel->watch.alarm_interval),
                              to_timeval(deadline ? time_left(deadline) : 0)};
}

EXPORT int getitimer(__itimer_which_t which, struct itimerval *setting) {
    if (!controlled || which != ITIMER_REAL) return REAL(getitimer)(which, setting);
    *setting = alarm_setting();
    return 0;
}

// To set a timer is no step, so no point can name it.
static void note_source(struct thread *thread, int signal, uint64_t period, uintptr_t pc) {
    thread->step = (struct step){.pc = pc, .kind = STEP_YIELD};
    landing_note_source(thread, signal, is_tick_period(period));
}

static void note_real_source(int signal, uint64_t period, uintptr_t pc) {
    struct thread *thread = signal ? probe_enter() : NULL;
    if (!thread) return;
    channel_note_blind_spot(BLIND_REAL_TIMER);
    note_source(thread, signal, period, pc);
    probe_leave(thread);
}

EXPORT int setitimer(__itimer_which_t which, const struct itimerval *setting,
                     struct itimerval *earlier) {
    // Linux takes no setting for one that stops the timer.
    struct itimerval wanted = setting ? *setting : (struct itimerval){{0, 0}, {0, 0}};
    bool is_modelled = which == ITIMER_REAL && is_valid_timeval(wanted.it_value) &&
                       is_valid_timeval(wanted.it_interval);
    if (which != ITIMER_REAL && timerisset(&wanted.it_interval))
        note_real_source(which == ITIMER_PROF ? SIGPROF : SIGVTALRM,
                         from_timeval(wanted.it_interval), CALLER);
    struct thread *thread = is_modelled ? probe_enter_adopting() : NULL;
    if (!thread) return REAL(setitimer)(which, setting, earlier);
    struct itimerval old = alarm_setting();
    uint64_t length = from_timeval(wanted.it_value);
    channel->watch.alarm_interval = length ? from_timeval(wanted.it_interval) : 0;
    STORE(channel->watch.alarm_deadline, length ? deadline_after(length) : 0);
    own_alarm =
        live_count > 1 && !channel->watch.alarm_interval ? channel->watch.alarm_deadline : 0;
    if (length) note_source(thread, SIGALRM, channel->watch.alarm_interval, CALLER);
    timers_fire();
    probe_leave(thread);
    if (earlier) *earlier = old;
    return 0;
}

EXPORT unsigned alarm(unsigned seconds) {
    if (!controlled) return REAL(alarm)(seconds);
    struct itimerval setting = {.it_value = {seconds, 0}}, earlier;
    setitimer(ITIMER_REAL, &setting, &earlier);
    uint64_t left = from_timeval(earlier.it_value);
    return left ? MAX((left + SECOND / 2) / SECOND, 1) : 0;
}

EXPORT useconds_t ualarm(useconds_t first, useconds_t interval) {
    if (!controlled) return REAL(ualarm)(first, interval);
    struct itimerval setting = {{0, interval}, {0, first}}, earlier;
    if (setitimer(ITIMER_REAL, &setting, &earlier) < 0) return (useconds_t)-1;
    return from_timeval(earlier.it_value) / MICROSECOND;
}

EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    int result = REAL(timer_create)(clock, event, timer);
    if (result < 0 || !controlled) return result;
    has_real_time_actors = true;
    real_timers_add(*timer, clock, event);
    return 0;
}

EXPORT int timer_delete(timer_t timer) {
    real_timers_remove(timer);
    return REAL(timer_delete)(timer);
}

EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *setting,
                         struct itimerspec *earlier) {
    if (!controlled || !setting || !is_valid_length(&setting->it_value) ||
        !to_nanoseconds(setting->it_value))
        return REAL(timer_settime)(timer, flags, setting, earlier);
    note_real_source(real_timer_signal(timer), to_nanoseconds(setting->it_interval), CALLER);
    struct itimerspec real = *setting;
    clockid_t clock = real_timer_clock(timer);
    if ((flags & TIMER_ABSTIME) && clock_origin(clock) != NEVER)
        real.it_value = real_deadline(clock, &setting->it_value);
    return REAL(timer_settime)(timer, flags, &real, earlier);
}
