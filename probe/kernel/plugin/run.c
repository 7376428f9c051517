#include "kernel/plugin/run.h"

struct guest_channel *channel;
uint32_t run_number;
bool run_is_on;
pthread_mutex_t run_mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

void run_emit(struct event event) {
    if (!run_is_on) return;
    uint64_t head = channel->ring_head;
    while (head - LOAD(channel->ring_tail) >= GUEST_RING_EVENTS) sys_sleep(200 * MICROSECOND);
    channel->ring[head % GUEST_RING_EVENTS] = event;
    STORE(channel->ring_head, head + 1);
}
