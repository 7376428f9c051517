// The C library's calls are accesses too. A statistic beside the flag is not what should order them.
// expect: abort
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_int is_sent, polls;
char mailbox[32];

static void *send_one(void *unused) {
    strcpy(mailbox, "a message of some words"); // RACE
    atomic_store_explicit(&is_sent, 1, memory_order_release);
    return unused;
}

int main(void) {
    pthread_t sender;
    char copy[sizeof mailbox];
    pthread_create(&sender, NULL, send_one, NULL);
    while (!atomic_load_explicit(&is_sent, memory_order_relaxed)) { // WEAK acquire
        atomic_fetch_add_explicit(&polls, 1, memory_order_relaxed);
        usleep(20000);
    }
    memcpy(copy, mailbox, sizeof copy); // RACE
    assert(copy[0] == 'a');
    return pthread_join(sender, NULL);
}
