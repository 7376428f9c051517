// One process rewrites a settings file in place, and another may find it empty.
// expect: abort
// races: none
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char path[300], fresh[310];

static void save(const char *where, int level) {
    FILE *file = fopen(where, "w");
    fprintf(file, "%d\n", level);
    fclose(file);
}

int main(void) {
    snprintf(path, sizeof path, "%s/settings-%d", getenv("TMPDIR") ?: "/tmp", getpid());
    snprintf(fresh, sizeof fresh, "%s.new", path);
    save(path, 1);
    if (fork() == 0) {
#ifdef CORRECTED
        save(fresh, 2);
        rename(fresh, path);
#else
        save(path, 2);
#endif
        _exit(0);
    }
    int level = 0;
    FILE *file = fopen(path, "r");
    assert(fscanf(file, "%d", &level) == 1);
    fclose(file);
    wait(NULL);
    return unlink(path);
}
