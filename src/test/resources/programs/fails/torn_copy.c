// A name is copied while another thread clears it; all the racing accesses are in the C library.
// expect: abort
#include <assert.h>
#include <pthread.h>
#include <string.h>

char name[32] = "worker";
volatile size_t size = sizeof name;

static void *clear(void *unused) {
    memset(name, 0, size); // RACE
    return unused;
}

int main(void) {
    pthread_t thread;
    char copy[32] = "none";
    pthread_create(&thread, NULL, clear, NULL);
    if (strlen(name) > 1) // RACE
        memcpy(copy, name, size); // RACE
    assert(copy[0]);
    return pthread_join(thread, NULL);
}
