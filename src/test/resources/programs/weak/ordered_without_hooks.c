// Each way hands the data over by something that has no hook, beside a relaxed counter.
// expect: nothing
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_sanitize_thread, noinline))

static int flag, ends[2];
static FILE *stream;
static pthread_t main_thread;
static sigset_t signals;

static void move_out(void) { __asm__ volatile("movl $1, %0" : "=m"(flag) : : "memory"); }

static int move_in(void) {
    int value;
    __asm__ volatile("movl %1, %0" : "=r"(value) : "m"(flag) : "memory");
    return value;
}

static volatile int unhooked_flag;
UNHOOKED static void set_unhooked(void) { unhooked_flag = 1; }
UNHOOKED static int get_unhooked(void) { return unhooked_flag; }

static void grow_file(void) { assert(!ftruncate(fileno(stream), 1)); }

static int has_grown(void) {
    struct stat status;
    return !fstat(fileno(stream), &status) && status.st_size;
}

static int has_grown_by_syscall(void) {
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_lseek), "D"(fileno(stream)), "S"(0), "d"(SEEK_END)
                     : "rcx", "r11", "memory");
    return result == 2;
}

static void grow_again(void) { assert(!ftruncate(fileno(stream), 2)); }
static void put_back(void) { ungetc('x', stream); }

static int take_back(void) {
    clearerr(stream);
    return getc(stream) == 'x';
}

static void send_byte(void) { assert(send(ends[0], "", 1, 0) == 1); }

static int receive_byte(void) {
    char byte;
    return recv(ends[1], &byte, 1, MSG_DONTWAIT) == 1;
}

static void send_signal(void) { pthread_kill(main_thread, SIGUSR1); }

static int await_signal(void) {
    int number;
    return !sigwait(&signals, &number);
}

static const struct way {
    void (*give)(void);
    int (*take)(void);
} ways[] = {{move_out, move_in},   {set_unhooked, get_unhooked},
            {grow_file, has_grown}, {grow_again, has_grown_by_syscall},
            {put_back, take_back}, {send_byte, receive_byte},
            {send_signal, await_signal}};

static atomic_int round_number;
int data;

static void *give(void *way) {
    data++;
    atomic_fetch_add_explicit(&round_number, 1, memory_order_relaxed);
    ((const struct way *)way)->give();
    return way;
}

int main(void) {
    main_thread = pthread_self();
    stream = tmpfile();
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    if (!stream || socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return 1;
    for (int i = 0; i < (int)(sizeof ways / sizeof *ways); i++) {
        pthread_t giver;
        pthread_create(&giver, NULL, give, (void *)&ways[i]);
        while (!ways[i].take()) sched_yield();
        assert(atomic_load_explicit(&round_number, memory_order_relaxed) == i + 1 && data == i + 1);
        pthread_join(giver, NULL);
    }
    return 0;
}
