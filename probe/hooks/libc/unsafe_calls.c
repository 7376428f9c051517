#include "hooks/libc/unsafe_calls.h"

#include "base/real.h"
#include "hooks/libc/preparation.h"
#include "sched/access.h"
#include "state/memory.h"

#include <grp.h>
#include <locale.h>
#include <mntent.h>
#include <netdb.h>
#include <pwd.h>
#include <shadow.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum how {
    WRITES = 1,      // else the calls read their state
    ENVIRONMENT = 2, // they also read these two
    LOCALE = 4,
    LOCALTIME = 8,     // they also write this one
    NEEDS_NULL = 16,   // the state is used only in place of a null argument
    ASKS_BY_NULL = 32, // with a null argument the state is only read
    ARGUMENT_SHIFT = 8,
};

#define ON(argument) ((argument) << ARGUMENT_SHIFT)
#define IF_NULL(argument) (NEEDS_NULL | ON(argument))
#define UNLESS_NULL(argument) (ASKS_BY_NULL | ON(argument))

struct row {
    const char *state;
    unsigned how, buffer_size;
};

// A state's own address stands for it. Its buffer is known once a call has returned that.
struct state {
    uintptr_t buffer;
    size_t buffer_size;
};

#define UNSAFE(state, how, buffer, ...) {state, how, buffer},
static const struct row rows[] = {
#include "hooks/libc/unsafe_calls.def"
};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

static struct state states[ROW_COUNT], *state_of_row[ROW_COUNT];
static struct state *environment, *locale, *broken_down_time;

static struct state *state_named(const char *name) {
    size_t row = 0;
    while (!rows[row].state || REAL(strcmp)(rows[row].state, name) != 0) row++;
    return &states[row];
}

// A program may use `environ` itself.
static uintptr_t address_of(const struct state *state) {
    return state == environment ? (uintptr_t)&environ : (uintptr_t)state;
}

// The name of the state that the address stands for, or whose buffer holds it.
static const char *state_at(uintptr_t address) {
    for (size_t row = 0; row < ROW_COUNT; row++) {
        const struct state *state = &states[row];
        if (address == address_of(state) || address - state->buffer < state->buffer_size)
            return rows[row].state;
    }
    return NULL;
}

void unsafe_calls_prepare(void) {
    for (size_t row = 0; row < ROW_COUNT; row++)
        if (rows[row].state) state_of_row[row] = state_named(rows[row].state);
    environment = state_named("environment");
    locale = state_named("locale");
    broken_down_time = state_named("localtime");
    memory_library_state_at = state_at;
}

static struct step step_on(uintptr_t address, size_t size, bool writes, uintptr_t pc) {
    return (struct step){.pc = pc,
                         .address = address,
                         .size = size,
                         .kind = writes ? STEP_WRITE : STEP_READ,
                         .hides_value = true};
}

// A thread that has a locale of its own does not see the global one.
static void touch(const struct state *state, bool writes, uintptr_t pc) {
    if (state == locale && !writes && uselocale(NULL) != LC_GLOBAL_LOCALE) return;
    access_step(step_on(address_of(state), 1, writes, pc));
}

// It is a step even while the buffer is unknown, so that a call's count is the same in any order.
static void overwrite_buffer(const struct state *state, uintptr_t pc) {
    struct step step = state->buffer ? step_on(state->buffer, state->buffer_size, true, pc)
                                     : step_on(address_of(state), 1, true, pc);
    step.completes_copy = true;
    access_step(step);
}

bool unsafe_call_begin(size_t number, const uintptr_t *arguments, uintptr_t pc) {
    const struct row *row = &rows[number];
    struct state *state = state_of_row[number];
    uintptr_t argument = arguments[row->how >> ARGUMENT_SHIFT];
    bool uses_state = state && !((row->how & NEEDS_NULL) && argument);
    bool writes = (row->how & WRITES) && !((row->how & ASKS_BY_NULL) && !argument);
    if (!state && argument) access_step(step_on(argument, 1, true, pc));
    if (uses_state) touch(state, writes, pc);
    if (uses_state && row->buffer_size) overwrite_buffer(state, pc);
    if (row->how & LOCALTIME) {
        touch(broken_down_time, true, pc);
        overwrite_buffer(broken_down_time, pc);
    }
    if ((row->how & ENVIRONMENT) && (writes || state != locale)) touch(environment, false, pc);
    if (row->how & LOCALE) touch(locale, false, pc);
    return uses_state && row->buffer_size;
}

void unsafe_call_note_buffer(size_t row, uintptr_t buffer) {
    *state_of_row[row] = (struct state){buffer, rows[row].buffer_size};
}
