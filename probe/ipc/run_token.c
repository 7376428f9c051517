#include "ipc/run_token.h"

#include "ipc/clock.h"

// Of the program's clock. Passing the token costs about as much real time as 100,000 steps.
#define PROCESS_SLICE (2 * MILLISECOND)

static uint64_t slice_began;

static enum grant await_grant(void) {
    processes_call_server();
    enum grant grant;
    while (!(grant = __atomic_exchange_n(&own_place->grant, GRANT_NONE, __ATOMIC_SEQ_CST)))
        SYS(SYS_futex, &own_place->grant, FUTEX_WAIT, GRANT_NONE, NULL);
    slice_began = clock_now();
    return grant;
}

static enum grant give_up(enum request request) {
    own_place->request = request;
    STORE(own_place->state, PROCESS_WAITING);
    return await_grant();
}

void run_token_take_first(void) {
    processes_enter(PROCESS_RUNNING);
    own_number = processes->run.numbered++;
}

bool run_token_join(void) {
    STORE(processes->run.is_shared, true);
    if (!processes_enter(PROCESS_NEW)) return false;
    await_grant();
    own_number = processes->run.numbered++;
    return true;
}

bool run_token_take_arrival(void) {
    if (LIKELY(!own_place->has_arrived)) return false;
    own_place->has_arrived = false;
    slice_began = clock_now();
    return true;
}

void run_token_share(void) {
    if (processes_are_several() && clock_now() - slice_began > PROCESS_SLICE) give_up(REQUEST_TURN);
}

void run_token_hand_over(void) {
    processes->run.progress++;
    if (processes_are_several()) give_up(REQUEST_TURN);
}

bool run_token_idle(struct idle_state *idle_state) {
    own_place->idle_state = *idle_state;
    if (give_up(REQUEST_WORK) != GRANT_IDLE) return false;
    *idle_state = own_place->idle_state;
    return true;
}

void run_token_pass_to_due_thread(void) { give_up(REQUEST_DUE_THREAD); }

bool run_token_await_quiescence(void) {
    processes->run.progress++;
    return give_up(REQUEST_QUIESCENCE) == GRANT_LOOK;
}
