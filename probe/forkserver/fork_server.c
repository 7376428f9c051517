#include "forkserver/fork_server.h"

#include "base/dynamic.h"
#include "base/kill.h"
#include "base/real.h"
#include "detect/debugger.h"
#include "forkserver/monitor.h"
#include "forkserver/process_scheduler.h"
#include "forkserver/server_run.h"
#include "hooks/binary/patching.h"
#include "ipc/client.h"
#include "ipc/process_tree.h"
#include "state/modules.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int link_socket;

bool fork_server_connect(const char *folder, struct channel *mapped) {
    if (!(mapped->takes_any_program || dynamic_shows_threads()) ||
        !COMPARE_AND_SWAP(mapped->server_pid, 0, getpid()))
        return false;
    channel = mapped;
    channel->version = PROTOCOL_VERSION;
    client = map_shared_file(folder, "client", sizeof *client);
    debugger_prepare(folder);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    link_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link_socket < 0 || connect(link_socket, (struct sockaddr *)&address, sizeof address) < 0)
        _exit(EXIT_FAILURE);
    return true;
}

// LLVM's OpenMP runtime keeps a file for each process, and leaves it when it is killed. A later run
// with the same id would find it, and take other steps.
static void remove_openmp_registration(pid_t run) {
    char path[64];
    snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%d", run, (int)getuid());
    SYS(SYS_unlink, path);
}

static void become_run(bool uses_libomp, int child_events, const sigset_t *program_mask) {
    STORE(channel->run_pid, getpid());
    if (uses_libomp) remove_openmp_registration(getpid());
    close(link_socket);
    close(child_events);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, program_mask, NULL);
}

// Leaves the terminal's session, so that Ctrl-C reaches Deadheat and is no failure of a run.
static int become_server(sigset_t *program_mask) {
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // The server has the process id that a wrapper script knows, so it passes signals on.
    static const int caught[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++) sigaddset(&signals, caught[i]);
    sigprocmask(SIG_BLOCK, &signals, program_mask);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void fork_server_serve(void) {
    sigset_t program_mask;
    int child_events = become_server(&program_mask), status = 0;
    bool is_patched = false;
    monitor_send(link_socket, MESSAGE_HELLO);
    for (char message = 0; SYS(SYS_read, link_socket, &message, 1) == 1;) {
        if (message != MESSAGE_RUN) continue;
        // First, because the client's supervisor is asked for an image that cannot be opened.
        if (client && !server_run_begin(&program_mask)) break;
        if (!is_patched) patching_refresh();
        is_patched = true;
        lseek(STDIN_FILENO, 0, SEEK_SET);
        if (follows_children) process_scheduler_begin();
        bool uses_libomp = modules_include_libomp();
        pid_t run = REAL(_Fork)();
        if (run == 0) return become_run(uses_libomp, child_events, &program_mask);
        if (run < 0) break;
        channel->tally.status = status = monitor_run(run, link_socket, child_events);
        kill_group(run, SIGKILL);
        if (WIFSIGNALED(status) && modules_include_libomp()) remove_openmp_registration(run);
        // The server is a subreaper, so whatever a run leaves behind becomes its child.
        process_tree_kill();
        channel->run_pid = 0;
        if (client) server_run_finish();
        monitor_send(link_socket, MESSAGE_ENDED);
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
