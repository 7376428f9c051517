#include "forkserver/client_supervisor.h"

#include "forkserver/connects.h"
#include "hooks/binary/patching.h"
#include "ipc/channel.h"
#include "ipc/client.h"
#include "ipc/process_tree.h"
#include "ipc/tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { YIELDS_BEFORE_SLEEPING = 8, CANNOT_EXECUTE = 126, SIGNAL_BASE = 128 };

#define LONGEST_DELAY_OF_A_SLEEP (250 * MILLISECOND)

static pid_t shell;
static bool stays_busy;

static bool redirect(int stream, const char *path, int flags) {
    return SYS(SYS_dup2, SYS(SYS_open, path, flags), stream) == stream;
}

static const char *after(const char *text) { return text + strlen(text) + 1; }

_Noreturn static void become_shell(const sigset_t *program_mask) {
    const char *folder = client->launch, *out = after(folder), *err = after(out);
    // A run that is not kept on a processor is a plain one, and so is its client.
    if (client->run.processor) connects_intercept();
    SYS(SYS_setsid);
    SYS(SYS_rt_sigprocmask, SIG_SETMASK, program_mask, NULL, _NSIG / 8);
    if (SYS(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0 &&
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY | O_CLOEXEC) &&
        redirect(STDOUT_FILENO, out, O_WRONLY | O_APPEND | O_CLOEXEC) &&
        redirect(STDERR_FILENO, err, O_WRONLY | O_APPEND | O_CLOEXEC) &&
        SYS(SYS_chdir, folder) == 0) {
        const char *words[] = {"/bin/sh", "-c", after(err), NULL};
        SYS(SYS_execve, words[0], words, environ);
    }
    for (;;) SYS(SYS_exit_group, CANNOT_EXECUTE);
}

// The two take turns anyway. With no preemption on waking, the client's threads vary less in order.
static void join_processor(void) {
    if (!client->run.processor) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(client->run.processor - 1, &one);
    SYS(SYS_sched_setaffinity, 0, sizeof one, &one);
    SYS(SYS_sched_setscheduler, 0, SCHED_BATCH, &(struct sched_param){0});
}

static void note_end(uint64_t status) {
    process_tree_kill();
    client->run.status = status;
    STORE(client->run.phase, CLIENT_ENDED);
}

static void start_client(const sigset_t *program_mask) {
    join_processor();
    STORE(client->run.phase, CLIENT_RUNNING);
    client->run.listener = -1;
    shell = (pid_t)SYS(SYS_clone, CLONE_FILES | SIGCHLD);
    if (shell == 0) become_shell(program_mask);
    if (shell < 0) note_end(CANNOT_EXECUTE);
}

static void reap(void) {
    int status;
    for (pid_t child; client_is(CLIENT_RUNNING) && (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == shell)
            note_end(WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_BASE + WTERMSIG(status));
    }
}

// A client that computes or polls for long is left to run beside the server until it next sleeps.
static void await_sleep(void) {
    uint64_t give_up = sys_clock(CLOCK_MONOTONIC) + BUSY_AFTER;
    for (int tries = 0; !process_tree_is_quiescent(0); tries++) {
        if (stays_busy ? tries > 0 : sys_clock(CLOCK_MONOTONIC) > give_up) {
            stays_busy = true;
            return;
        }
        if (tries < YIELDS_BEFORE_SLEEPING) {
            SYS(SYS_sched_yield);
        } else {
            sys_sleep(MIN(tries * 10 * MICROSECOND, MILLISECOND));
        }
    }
    stays_busy = false;
}

static void settle(void) {
    do await_sleep();
    while (connects_release_one());
}

static size_t read_image(uint64_t module, uint64_t offset) {
    long file = patching_open_image(module);
    long length = SYS(SYS_pread64, file, client->answer, sizeof client->answer, offset);
    SYS(SYS_close, file);
    return MAX(length, 0);
}

static size_t obey(void) {
    uint64_t subject = client->run.subject;
    if (client->run.order == ORDER_READ_IMAGE) return read_image(subject, client->run.offset);
    if (client->run.order == ORDER_READ_STAT)
        return task_read((pid_t)channel->run_pid, (pid_t)subject, "stat", client->answer,
                         sizeof client->answer);
    if (client->run.order == ORDER_SLEEP) connects_release_sleeps();
    if (client->run.order == ORDER_SETTLE) settle();
    return 0;
}

// For a server whose scheduler does not come to wait, and so never gives ORDER_SLEEP.
static void allow_sleeps(void) {
    static uint64_t last_time;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    bool is_due =
        !LOAD(channel->run_pid) || stays_busy || now - last_time > LONGEST_DELAY_OF_A_SLEEP;
    if (!is_due) return;
    if (last_time) connects_release_sleeps();
    last_time = now;
}

static void supervise(pid_t fork_server, const sigset_t *program_mask) {
    while (SYS(SYS_getppid) == fork_server) {
        uint32_t asked = LOAD(client->run.asked);
        if (client_is(CLIENT_WAITING) && LOAD(client->run.is_wanted)) start_client(program_mask);
        bool is_asked = asked != client->run.answered;
        if (is_asked) client->run.length = obey();
        if (!is_asked && client_is(CLIENT_RUNNING) && connects_are_waiting()) settle();
        if (!is_asked && client_is(CLIENT_RUNNING)) allow_sleeps();
        reap();
        if (is_asked) {
            STORE(client->run.answered, asked);
            SYS(SYS_futex, &client->run.answered, FUTEX_WAKE, 1);
        }
        struct timespec timeout = to_timespec(MILLISECOND);
        SYS(SYS_futex, &client->run.asked, FUTEX_WAIT, asked, &timeout);
    }
}

pid_t client_supervisor_start(const sigset_t *program_mask) {
    pid_t fork_server = (pid_t)SYS(SYS_getpid);
    pid_t supervisor = (pid_t)SYS(SYS_clone, 0);
    if (supervisor != 0) return supervisor;
    // Deadheat must see the fork server's socket close with the fork server.
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    supervise(fork_server, program_mask);
    process_tree_kill();
    for (;;) SYS(SYS_exit_group, 0);
}
