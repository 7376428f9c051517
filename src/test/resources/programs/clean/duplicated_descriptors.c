// A file outlives the number that it was opened under: in a duplicate, a child or a blocked call.
// expect: nothing
// runs: 30
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct itimerspec soon = {.it_value = {0, 1000000}};
static int ends[2];

static void expect_one_expiry(int timer) {
    uint64_t count;
    assert(read(timer, &count, sizeof count) == sizeof count && count == 1);
    assert(poll(&(struct pollfd){timer, POLLIN, 0}, 1, 2) == 0);
}

static void duplicate_a_timer(void) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), copy = dup(timer);
    assert(timerfd_settime(copy, 0, &soon, NULL) == 0);
    close(timer);
    expect_one_expiry(copy);
    timer = fcntl(copy, F_DUPFD_CLOEXEC, 0);
    assert(timerfd_settime(timer, 0, &soon, NULL) == 0);
    assert(pipe(ends) == 0);
    dup2(ends[1], copy);
    expect_one_expiry(timer);
    assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0);
}

static void inherit_a_timer(void) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), status;
    timerfd_settime(timer, 0, &soon, NULL);
    if (fork() == 0) _exit(usleep(2000));
    assert(wait(&status) > 0 && status == 0);
    expect_one_expiry(timer);
}

__attribute__((weak)) void __tsan_ignore_thread_begin(void);
__attribute__((weak)) void __tsan_ignore_thread_end(void);

static void *read_byte(void *unused) {
    char byte;
    // To close a descriptor under its reader is a race, but what then happens is the subject here.
    if (__tsan_ignore_thread_begin) __tsan_ignore_thread_begin();
    ssize_t count = read(ends[0], &byte, 1);
    if (__tsan_ignore_thread_end) __tsan_ignore_thread_end();
    return count == 1 ? ends : unused;
}

// If the reader is already blocked, it keeps the pipe open and gets the byte.
static void close_under_a_reader(void) {
    pthread_t thread;
    void *has_read;
    signal(SIGPIPE, SIG_IGN);
    assert(pipe(ends) == 0);
    pthread_create(&thread, NULL, read_byte, NULL);
    usleep(1000);
    close(ends[0]);
    int has_written = write(ends[1], "x", 1) == 1;
    pthread_join(thread, &has_read);
    assert(has_written == (has_read != NULL));
    assert(write(ends[1], "x", 1) == -1 && errno == EPIPE);
}

// A hang-up is no exceptional condition.
static void select_on_a_closed_pipe(void) {
    assert(pipe(ends) == 0);
    close(ends[1]);
    fd_set exceptional;
    FD_ZERO(&exceptional);
    FD_SET(ends[0], &exceptional);
    struct timeval left = {0, 1000};
    assert(select(ends[0] + 1, NULL, NULL, &exceptional, &left) == 0 && left.tv_usec == 0);
}

int main(void) {
    duplicate_a_timer();
    close_under_a_reader();
    select_on_a_closed_pipe();
    inherit_a_timer();
}
