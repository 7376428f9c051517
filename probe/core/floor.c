#include "core/floor.h"

#include "core/clock.h"

// Of the program's clock. Passing the floor costs about as much real time as 100,000 steps.
#define LONGEST_SPEECH (2 * MILLISECOND)

static uint64_t speech_began;

static enum grant await_grant(void) {
    processes_call_server();
    enum grant grant;
    while (!(grant = __atomic_exchange_n(&own_place->grant, GRANT_NONE, __ATOMIC_SEQ_CST)))
        SYS(SYS_futex, &own_place->grant, FUTEX_WAIT, GRANT_NONE, NULL);
    speech_began = clock_now();
    return grant;
}

static enum grant give_up(enum request request) {
    own_place->request = request;
    STORE(own_place->state, PROCESS_WAITING);
    return await_grant();
}

void floor_open(void) {
    processes_enter(PROCESS_SPEAKING);
    own_number = processes->run.numbered++;
}

bool floor_join(void) {
    STORE(processes->run.is_shared, true);
    if (!processes_enter(PROCESS_NEW)) return false;
    await_grant();
    own_number = processes->run.numbered++;
    return true;
}

bool floor_take_arrival(void) {
    if (LIKELY(!own_place->has_arrived)) return false;
    own_place->has_arrived = false;
    speech_began = clock_now();
    return true;
}

void floor_share(void) {
    if (processes_are_several() && clock_now() - speech_began > LONGEST_SPEECH)
        give_up(REQUEST_TURN);
}

bool floor_stand_still(struct standstill *standstill) {
    own_place->standstill = *standstill;
    if (give_up(REQUEST_WORK) != GRANT_IDLE) return false;
    *standstill = own_place->standstill;
    return true;
}

void floor_pass_to_due_thread(void) { give_up(REQUEST_DUE_THREAD); }

bool floor_await_rest(void) {
    processes->run.progress++;
    return give_up(REQUEST_REST) == GRANT_LOOK;
}
