// A lost update makes the program's own check return 1.
// expect: exit-status
#include <pthread.h>

int done;

__attribute__((noinline)) int get(void) { return done; } // RACE
__attribute__((noinline)) void set(int value) { done = value; } // RACE

static void *finish(void *unused) {
    set(get() + 1);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, finish, NULL);
    finish(NULL);
    pthread_join(thread, NULL);
    return done != 2;
}
