// syscall(), through which libraries reach what glibc has no function for, or avoid its functions.
#include "hooks/libc/descriptor_table.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/futexes.h"
#include "hooks/libc/signal_sending.h"
#include "hooks/libc/waiting.h"
#include "sched/descriptor_origins.h"

#include <linux/io_uring.h>
#include <stdarg.h>
#include <sys/random.h>
#include <unistd.h>

enum { ARGUMENT_COUNT = 6, LARGEST_ERROR = 4095 };

static long as_library_result(long result) {
    return result < 0 && result >= -LARGEST_ERROR ? fail_with((int)-result) : result;
}

static long call_kernel(long number, const long *a) {
    return as_library_result(sys6(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

static long call_under_control(long number, const long *a, uintptr_t pc) {
    switch (number) {
    case SYS_futex:
        return as_library_result(call_futex(a, pc));
    case SYS_getrandom:
        return getrandom((void *)a[0], a[1], a[2]);
    case SYS_clock_gettime:
        return clock_gettime((clockid_t)a[0], (struct timespec *)a[1]);
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a[0], (stack_t *)a[1]);
    case SYS_dup:
        return dup((int)a[0]);
    case SYS_dup2:
        return dup2((int)a[0], (int)a[1]);
    case SYS_dup3:
        return dup3((int)a[0], (int)a[1], (int)a[2]);
    case SYS_close_range:
        return close_range(a[0], a[1], (int)a[2]);
    case SYS_close:
        take_descriptor_step(STEP_CLOSE, (int)a[0], "close", pc);
        before_closing((int)a[0]);
        break;
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_send_signal:
        return SEND_SIGNAL(call_kernel(number, a), (int)a[1], pc);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        return SEND_SIGNAL(call_kernel(number, a), (int)a[2], pc);
    case SYS_io_uring_setup:
        channel_note_blind_spot(BLIND_ASYNCHRONOUS_IO);
        break;
    case SYS_io_uring_register:
        if ((int)a[1] == IORING_REGISTER_EVENTFD || (int)a[1] == IORING_REGISTER_EVENTFD_ASYNC)
            origins_note_completions();
        break;
    case SYS_io_setup:
        channel_note_blind_spot(BLIND_ASYNCHRONOUS_IO);
        origins_note_completions();
        break;
    case SYS_gettid:
    case SYS_getpid:
    case SYS_getcpu:
    case SYS_sched_yield:
        return call_kernel(number, a);
    default:
        break;
    }
    // Any other may order threads, as membarrier does.
    if (self) self->ordering.marks |= MARK_BARRIER;
    return call_kernel(number, a);
}

EXPORT long syscall(long number, ...) {
    long arguments[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++) arguments[i] = va_arg(list, long);
    va_end(list);
    return controlled || number == SYS_getrandom ? call_under_control(number, arguments, CALLER)
                                                 : call_kernel(number, arguments);
}
