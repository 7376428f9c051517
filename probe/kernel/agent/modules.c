#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/agent/agent.h"

static void tell_sections(void) {
    glob_t found;
    if (glob("/sys/module/*/sections/*", GLOB_PERIOD, NULL, &found)) return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char address[32];
        FILE *file = fopen(found.gl_pathv[i], "re");
        if (!file) continue;
        if (fscanf(file, "%31s", address) == 1)
            send_line("section %s %s", found.gl_pathv[i], address);
        fclose(file);
    }
    globfree(&found);
}

// A driver for hardware that the guest lacks may refuse to load. Deadheat sees which are there.
void modules_load(char **paths) {
    for (; *paths; paths++) {
        int file = open(*paths, O_RDONLY);
        if (syscall(SYS_finit_module, file, "", 0) && errno != EEXIST && errno != ENODEV)
            give_up("cannot load %s", *paths);
        close(file);
    }
    tell_sections();
}
