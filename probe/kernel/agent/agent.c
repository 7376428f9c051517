#include "kernel/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "kernel/plugin/protocol.h"

static int line;

void send_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(line, format, arguments);
    va_end(arguments);
    dprintf(line, "\n");
}

void give_up(const char *format, ...) {
    const char *cause = strerror(errno);
    char what[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    send_line("error %s: %s", what, cause);
    for (;;) pause();
}

static int open_port(const char *path, int flags) {
    int port = open(path, O_RDWR | O_NOCTTY | flags);
    struct termios mode;
    if (port < 0 || tcgetattr(port, &mode)) {
        // The kernel panics when its first process ends, and Deadheat then quotes the console.
        perror(path);
        exit(1);
    }
    cfmakeraw(&mode);
    tcsetattr(port, TCSANOW, &mode);
    return port;
}

static void mount_at(const char *folder, const char *type) {
    mkdir(folder, 0755);
    mount(type, folder, type, 0, NULL);
}

static void set(const char *name, const char *value) {
    char path[128];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    int file = open(path, O_WRONLY);
    dprintf(file, "%s", value);
    close(file);
}

static char *next_word(FILE *file) {
    char *word = NULL;
    size_t room = 0;
    if (!file || getdelim(&word, &room, '\0', file) < 0) give_up("cannot read its setup");
    return word;
}

// A list is its length and then its words.
static char **next_list(FILE *file) {
    char *length = next_word(file);
    size_t count = strtoul(length, NULL, 10);
    free(length);
    char **words = NULL;
    for (size_t i = 0; i <= count; i++) {
        words = reallocarray(words, i + 1, sizeof *words);
        if (!words) give_up("cannot keep its setup");
        words[i] = i < count ? next_word(file) : NULL;
    }
    return words;
}

static void read_setup(struct setup *setup) {
    FILE *file = fopen(SETUP_FILE, "re");
    setup->filesystem = next_word(file);
    setup->directory = next_word(file);
    setup->standard_input = next_word(file);
    setup->modules = next_list(file);
    setup->environment = next_list(file);
    setup->command = next_list(file);
    fclose(file);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type, struct FTW *place) {
    if (place->level) remove(path);
    return 0;
}

static int run(const struct setup *setup) {
    if (*setup->filesystem && mount("/dev/vda", SCRATCH, setup->filesystem, 0, NULL))
        give_up("cannot mount the disk as %s", setup->filesystem);
    fcntl(line, F_SETFL, O_ASYNC);
    int status = workload_run(setup);
    fcntl(line, F_SETFL, 0);
    if (*setup->filesystem) {
        while (!umount2(SCRATCH, MNT_DETACH)) continue;
    } else {
        nftw(SCRATCH, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }
    tcdrain(STDOUT_FILENO);
    tcdrain(STDERR_FILENO);
    return status;
}

// The only order that comes during a run.
static void on_order(__attribute__((unused)) int signal) {
    int waiting = 0, error = errno;
    if (!ioctl(line, FIONREAD, &waiting) && waiting) workload_cut_short();
    errno = error;
}

static void read_fully(void *into, size_t size) {
    for (ssize_t got; size; size -= got, into = (char *)into + got)
        if ((got = read(line, into, size)) <= 0) give_up("cannot read its orders");
}

// The order to run is an 'r', the length of the input, and the input.
static void await_order_to_run(void) {
    static char input[MAX_GUEST_INPUT];
    for (char order = 0; order != 'r';) read_fully(&order, 1);
    uint32_t length;
    read_fully(&length, sizeof length);
    length = length < sizeof input ? length : sizeof input;
    read_fully(input, length);
    int file = open(INPUT_FILE, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (write(file, input, length) != length) give_up("cannot write %s", INPUT_FILE);
    close(file);
}

static void take_cpu(void) {
    cpu_set_t own = {0};
    CPU_SET(GUEST_CPUS - 1, &own);
    if (sched_setaffinity(0, sizeof own, &own))
        give_up("has fewer than %d CPUs. Build the kernel with a larger CONFIG_NR_CPUS",
                GUEST_CPUS);
    CPU_ZERO(&own);
    CPU_SET(AGENT_CPU, &own);
    sched_setaffinity(0, sizeof own, &own);
}

// It mounts over /dev and kills every other process, which would wreck any machine but the guest.
// A container has a process 1 too, but not the setup file of Deadheat's initramfs.
static bool is_init_of_guest(void) { return getpid() == 1 && access(SETUP_FILE, F_OK) == 0; }

int main(void) {
    if (!is_init_of_guest()) {
        fputs("deadheat-agent runs only as process 1 of Deadheat's guest. Use deadheat hunt "
              "--kernel.\n",
              stderr);
        return 2;
    }
    static struct setup setup;
    mount_at("/dev", "devtmpfs");
    mount_at("/proc", "proc");
    mount_at("/sys", "sysfs");
    mount_at("/sys/kernel/debug", "debugfs");
    mount_at("/dev/pts", "devpts");
    mkdir("/dev/shm", 0777);
    mkdir(SCRATCH, 0777);
    line = open_port("/dev/ttyS1", O_CLOEXEC);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0) give_up("cannot open /dev/null");
    dup2(nothing, STDIN_FILENO);
    dup2(open_port("/dev/ttyS2", O_CLOEXEC), STDOUT_FILENO);
    dup2(open_port("/dev/ttyS3", O_CLOEXEC), STDERR_FILENO);
    read_setup(&setup);
    modules_load(setup.modules);

    take_cpu();
    sigaction(SIGIO, &(struct sigaction){.sa_handler = on_order, .sa_flags = SA_RESTART}, NULL);
    fcntl(line, F_SETOWN, getpid());
    set("hung_task_timeout_secs", "2");
    set("hung_task_warnings", "-1");
    set("panic_on_warn", "1");
    set("printk", "5");
    send_line("ready");
    for (;;) {
        await_order_to_run();
        send_line("done %d", run(&setup));
    }
}
