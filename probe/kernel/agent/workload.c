// A task that waits in the plugin keeps its CPU from other tasks. So the agent follows the workload
// with ptrace, and gives each new task the CPU that has the fewest.
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/agent/agent.h"
#include "kernel/agent/markers.h"
#include "kernel/plugin/protocol.h"

// The jump begins a block, at whose start the plugin can check that it sees the registers.
#define MARK(marker)                                                                               \
    ({                                                                                             \
        long answer = (marker);                                                                    \
        __asm__ volatile("jmp 1f; .balign 8; 1: nopl %c1(%%rax)" : "+a"(answer) : "i"(marker));    \
        answer;                                                                                    \
    })

enum { MOST_NAPS_AFTER_END = 32, NAP_IN_MICROSECONDS = 4000 };
enum { MAX_TASK_NUMBER = 1 << 22 };

static unsigned char cpu_of_task[MAX_TASK_NUMBER];
static int tasks_on[GUEST_CPUS];
static volatile sig_atomic_t is_cut_short;

static void pin(pid_t task) {
    if (cpu_of_task[task]) return;
    int best = AGENT_CPU + 1;
    for (int cpu = best + 1; cpu < QUEUED_WORK_CPU; cpu++)
        if (tasks_on[cpu] < tasks_on[best]) best = cpu;
    cpu_set_t set = {0};
    CPU_SET(best, &set);
    if (sched_setaffinity(task, sizeof set, &set)) return;
    cpu_of_task[task] = best;
    tasks_on[best]++;
}

static void forget(pid_t task) {
    tasks_on[cpu_of_task[task]]--;
    cpu_of_task[task] = 0;
}

static void start(const struct setup *setup) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    setsid();
    int input = *setup->standard_input ? open(setup->standard_input, O_RDONLY | O_CLOEXEC) : -1;
    if (input >= 0) dup2(input, STDIN_FILENO);
    if (!chdir(setup->directory)) {
        environ = setup->environment;
        execvp(setup->command[0], setup->command);
    }
    send_line("error cannot start %s: %m", setup->command[0]);
    _exit(127);
}

static void resume(pid_t task, int status) {
    int signal = WSTOPSIG(status), event = status >> 16;
    bool is_new = !cpu_of_task[task];
    unsigned long child;
    pin(task);
    if (event && event != PTRACE_EVENT_EXEC && !ptrace(PTRACE_GETEVENTMSG, task, 0, &child))
        pin((pid_t)child);
    if (is_new)
        ptrace(PTRACE_SETOPTIONS, task, 0,
               PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC);
    ptrace(PTRACE_CONT, task, 0, event || is_new || signal == SIGSTOP ? 0 : signal);
}

// All others in the guest are the workload's. Main has made sure that this is the guest.
static void end_all_tasks(void) { kill(-1, SIGKILL); }

void workload_cut_short(void) {
    is_cut_short = true;
    end_all_tasks();
}

int workload_run(const struct setup *setup) {
    is_cut_short = false;
    MARK(MARKER_BEGIN);
    pid_t first = fork();
    if (first < 0) give_up("cannot start the workload");
    if (!first) start(setup);
    int status, result = 0;
    for (pid_t task; (task = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            resume(task, status);
            continue;
        }
        forget(task);
        if (task != first) continue;
        result = is_cut_short ? 0 : status;
        end_all_tasks();
    }
    for (int naps = 0; naps < MOST_NAPS_AFTER_END && !MARK(MARKER_MAY_END); naps++)
        usleep(NAP_IN_MICROSECONDS);
    MARK(MARKER_END);
    return result;
}
