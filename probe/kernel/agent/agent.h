// The guest's first process. It loads the modules, and then runs the workload each time that it is
// told to. Qemu.java reads what it says.
#pragma once

#define SCRATCH "/scratch"
#define INPUT_FILE "/deadheat/input"
#define SETUP_FILE "/deadheat/setup"

// From the setup file.
struct setup {
    const char *filesystem; // empty if there is no disk
    const char *directory;
    const char *standard_input; // empty for none
    char **modules, **environment, **command;
};

// One line to Deadheat.
__attribute__((format(printf, 1, 2))) void send_line(const char *format, ...);

// Says what could not be done and why, and waits to be ended.
__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

void modules_load(char **paths);

// Gives the wait status of the workload's first process, once none of its processes is left.
int workload_run(const struct setup *setup);

// Ends a workload that loops for ever, as if it had passed. It is safe in a signal handler.
void workload_cut_short(void);
