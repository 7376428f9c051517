#include "forkserver/server_run.h"

#include "base/kill.h"
#include "forkserver/client_supervisor.h"
#include "ipc/channel.h"
#include "ipc/client.h"
#include "ipc/process_tree.h"
#include "ipc/tasks.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct {
    pid_t supervisor;
    int status;
    bool has_server_ended;
    uint64_t due_since;
} server;

bool server_run_begin(const sigset_t *program_mask) {
    fill_bytes(&server, 0, sizeof server);
    fill_bytes(&client->run, 0, sizeof client->run);
    server.supervisor = client_supervisor_start(program_mask);
    return server.supervisor > 0;
}

pid_t server_run_process(void) {
    return server.has_server_ended ? 0 : (pid_t)LOAD(channel->run_pid);
}

void server_run_poll(uint64_t now) {
    bool has_client_ended = client_is(CLIENT_ENDED);
    if (!has_client_ended && (LOAD(client->run.is_wanted) || !LOAD(client->run.endpoints))) return;
    if (!server.due_since) server.due_since = now;
    if (!process_tree_is_quiescent(server.supervisor) && now - server.due_since < BUSY_AFTER)
        return;
    server.due_since = 0;
    if (has_client_ended) {
        STORE(client->run.has_ended_run, true);
    } else {
        client_want();
    }
}

static bool is_fault(int status) {
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT;
}

// While no process has control, the server lasts as long as any of them does.
static bool reaps_server(void) {
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
        pid_t holder = server_run_process();
        bool is_decisive = holder ? child == holder : is_fault(status);
        if (is_decisive || (!holder && !server.status)) server.status = status;
        if (is_decisive) return true;
    }
    // Its own parent may have reaped it.
    uint64_t holder = server_run_process();
    if (holder && kill_process(holder, 0) == -ESRCH) COMPARE_AND_SWAP(channel->run_pid, holder, 0);
    return child < 0;
}

// These are how a client stops a server.
static bool was_told_to_stop(int status) {
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT) &&
           !client_is(CLIENT_WAITING);
}

bool server_run_is_over(int *status) {
    if (!server.has_server_ended) server.has_server_ended = reaps_server();
    int set_by_probe = (int)LOAD(channel->tally.status);
    bool has_failed = server.has_server_ended && server.status && !was_told_to_stop(server.status);
    bool is_done = LOAD(client->run.has_ended_run), is_late = LOAD(channel->tally.verdict);
    if (set_by_probe) {
        *status = is_done ? 0 : set_by_probe;
    } else if (has_failed) {
        if (WIFEXITED(server.status) && client_is(CLIENT_RUNNING) && !is_late) return false;
        *status = server.status;
    } else if (is_done || (server.has_server_ended && !client_is(CLIENT_RUNNING))) {
        *status = 0;
    } else if (is_late && !server_run_process()) {
        *status = SIGKILL;
    } else {
        return false;
    }
    return true;
}

// The server was given no chance to remove them, and could not bind them again.
void server_run_finish(void) {
    for (uint64_t i = 0; i < MIN(client->run.socket_file_count, MAX_SOCKET_FILES); i++) {
        struct stat file = {0};
        if (SYS(SYS_lstat, client->socket_files[i], &file) == 0 && S_ISSOCK(file.st_mode))
            SYS(SYS_unlink, client->socket_files[i]);
    }
    bool is_usual = client->run.has_contact && !client->run.has_waited_in_hold &&
                    client_is(CLIENT_ENDED) && !channel->plan.switch_count && client->run.processor;
    if (!is_usual) return;
    client->usual_endpoints = client->run.endpoints_at_start;
    client->usual_wait = client->run.waited;
}
