// threaded HABIT...
// A thread for each connection. The habits are taken in order, and an address is listened on.
#include "net.h"
#include "store.h"

#include <dlfcn.h>
#include <grp.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { NOBODY = 65534 };

static void *run(void *connection) {
    serve((int)(long)connection);
    return NULL;
}

static void fork_and_leave(void) {
    if (fork()) exit(0);
    setsid();
}

// The first process stays until it is told that the daemon is up.
static int fork_twice(void) {
    int ends[2];
    check(pipe(ends) == 0, "pipe");
    if (fork()) {
        close(ends[1]);
        wait(NULL);
        exit(read(ends[0], &(char){0}, 1) != 1);
    }
    setsid();
    if (fork()) _exit(0);
    return ends[1];
}

static void write_file(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/pid", getenv("TMPDIR"));
    FILE *file = fopen(path, "w");
    check(file != NULL, path);
    fprintf(file, "%d\n", getpid());
    fclose(file);
}

int main(int count, char **habits) {
    int listener = -1, parent = -1;
    void *(*routine)(void *) = run;
    for (char **habit = habits + 1; habit < habits + count; habit++) {
        if (!strcmp(*habit, "daemon")) {
            check(daemon(0, 0) == 0, "daemon");
        } else if (!strcmp(*habit, "fork")) {
            fork_and_leave();
        } else if (!strcmp(*habit, "fork-twice")) {
            parent = fork_twice();
        } else if (!strcmp(*habit, "supervise")) {
            if (fork()) exit(wait(NULL) < 0);
        } else if (!strcmp(*habit, "helper")) {
            if (!fork()) _exit(pause());
        } else if (!strcmp(*habit, "close")) {
            for (int descriptor = 0; descriptor < 256; descriptor++) close(descriptor);
        } else if (!strcmp(*habit, "limit")) {
            check(setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8}) == 0, "setrlimit");
            check(setrlimit(RLIMIT_NPROC, &(struct rlimit){500, 500}) == 0, "setrlimit");
        } else if (!strcmp(*habit, "drop")) {
            check(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY), "setuid");
        } else if (!strcmp(*habit, "pid-file")) {
            write_file();
        } else if (strstr(*habit, ".so")) {
            routine = dlsym(dlopen(*habit, RTLD_NOW), "run_plugin");
            check(routine != NULL, *habit);
        } else {
            listener = open_listener(*habit);
        }
    }
    if (parent >= 0) check(write(parent, "", 1) == 1, "write");
    printf("serving, with files in %s\n", getenv("TMPDIR"));
    fflush(stdout);
    if (listener < 0) pause();
    for (pthread_t thread;; pthread_detach(thread)) {
        long connection = accept(listener, NULL, NULL);
        check(connection >= 0, "accept");
        check(pthread_create(&thread, NULL, routine, (void *)connection) == 0, "pthread_create");
    }
}
