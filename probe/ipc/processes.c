#include "ipc/processes.h"

#include "base/kill.h"

#include <signal.h>

static struct processes alone;

struct processes *processes = &alone;
bool follows_children;
pid_t fork_server_pid;
struct process *own_place = alone.places;
uint32_t own_number;

void processes_prepare(const char *folder) {
    struct processes *shared = map_shared_file(folder, "processes", sizeof *processes);
    if (!shared) return;
    processes = shared;
    own_place = shared->places;
    follows_children = true;
}

bool processes_enter(enum process_state state) {
    pid_t own = (pid_t)SYS(SYS_getpid);
    for (uint32_t i = 0; i < MAX_PROCESSES; i++) {
        if (!COMPARE_AND_SWAP(processes->places[i].pid, 0, own)) continue;
        for (uint32_t used; (used = LOAD(processes->run.places_used)) <= i;)
            COMPARE_AND_SWAP(processes->run.places_used, used, i + 1);
        own_place = &processes->places[i];
        STORE(own_place->state, state);
        return true;
    }
    return false;
}

void processes_note_execution(void) {
    pid_t own = (pid_t)SYS(SYS_getpid);
    for (uint32_t i = 0; i < LOAD(processes->run.places_used); i++) {
        if (LOAD(processes->places[i].pid) != own) continue;
        STORE(processes->places[i].is_replaced, true);
        processes_call_server();
    }
}

bool processes_is_child(void) {
    return follows_children && (uint64_t)SYS(SYS_getpid) != channel->run_pid;
}

// A process that has changed its user may not signal, and is seen at the server's next look.
void processes_call_server(void) { kill_process(fork_server_pid, SIGCHLD); }

void processes_ask_deadheat(const uint32_t *word, uint32_t question) {
    if (follows_children && LOAD(*word) == question) {
        STORE(processes->run.has_question, true);
        processes_call_server();
    }
    for (uint64_t tries = 1; LOAD(*word) == question; tries++)
        sys_sleep(MIN(tries * 50 * MICROSECOND, MILLISECOND));
}
