// Two threads split their own lines with strtok, which has one position for both.
// expect: abort
#include <assert.h>
#include <pthread.h>
#include <string.h>

#ifdef CORRECTED
#define strtok(text, separators) strtok_r(text, separators, &position)
#endif

static void *split(void *line) {
    char *position __attribute__((unused));
    char *key = strtok(line, "="); // RACE
    char *value = strtok(NULL, "="); // RACE
    assert(value == key + 2);
    return NULL;
}

int main(void) {
    static char first[] = "a=1", second[] = "b=2";
    pthread_t thread;
    pthread_create(&thread, NULL, split, first);
    split(second);
    return pthread_join(thread, NULL);
}
