// CVE-2017-10661: two threads put one timerfd on the list of those that a change of time cancels.
#include "two_calls.h"

#include <sys/timerfd.h>

static void set_timer(void) {
    timerfd_settime(file, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &(struct itimerspec){0}, NULL);
}

int main(void) {
    MUST(file = timerfd_create(CLOCK_REALTIME, 0));
    run_both(set_timer, set_timer);
    return close(file);
}
