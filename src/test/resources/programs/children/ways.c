// Starts a threaded child in each way that it is told to, and takes no notice of how they end.
// Each child has a race of its own, unless FIXED is set in the environment.
#define _GNU_SOURCE
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_fixed, target;

static void enter(void) {
    if (is_fixed) pthread_mutex_lock(&lock);
}

static void leave(void) {
    if (is_fixed) pthread_mutex_unlock(&lock);
}

#define CHILD(way)                                                                                 \
    int *volatile after_##way = &target;                                                           \
    static void *clear_##way(void *unused) {                                                       \
        enter();                                                                                   \
        after_##way = NULL;                                                                        \
        leave();                                                                                   \
        return unused;                                                                             \
    }                                                                                              \
    static int in_##way(void) {                                                                    \
        pthread_t thread;                                                                          \
        pthread_create(&thread, NULL, clear_##way, NULL);                                          \
        enter();                                                                                   \
        if (after_##way) ++*after_##way;                                                           \
        leave();                                                                                   \
        return pthread_join(thread, NULL);                                                         \
    }

CHILD(fork)
CHILD(vfork)
CHILD(spawn)
CHILD(system)
CHILD(popen)
CHILD(exec)
CHILD(daemon)

#define IS(word) (strcmp(way, word) == 0)

static int be_child(const char *way) {
    if (getenv("LD_PRELOAD")) abort();
    puts(way);
    if (IS("vfork")) return in_vfork();
    if (IS("spawn")) return in_spawn();
    if (IS("system")) return in_system();
    return IS("popen") ? in_popen() : in_exec();
}

static void start(char *self, char *way) {
    char *words[] = {self, "child", way, NULL}, *few[] = {is_fixed ? "FIXED=1" : NULL, NULL};
    char text[4096];
    snprintf(text, sizeof text, "'%s' child %s", self, way);
    pid_t child;
    if (IS("fork") && fork() == 0) _exit(in_fork());
    if (IS("vfork") && vfork() == 0) _exit(execv(self, words));
    if (IS("spawn")) posix_spawn(&child, self, NULL, NULL, words, few);
    if (IS("system") && system(text) < 0) abort();
    if (IS("popen")) {
        FILE *output = popen(text, "r");
        while (fgets(text, sizeof text, output)) continue;
        pclose(output);
    }
    if (IS("exec")) execl(self, self, "child", way, NULL);
    if (IS("daemon")) _exit(daemon(1, 1) || in_daemon());
    wait(NULL);
}

int main(int count, char **words) {
    is_fixed = getenv("FIXED") != NULL;
    if (strcmp(words[1], "child") == 0) return be_child(words[2]);
    for (int i = 1; i < count; i++) start(words[0], words[i]);
    return 0;
}
