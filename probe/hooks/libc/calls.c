// Takes the steps that calls.def and unsafe_calls.def give for a call, and makes it.
#include "base/real.h"
#include "hooks/libc/descriptor_table.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/streams.h"
#include "hooks/libc/unsafe_calls.h"
#include "sched/access.h"
#include "state/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

enum { MOST_EFFECTS = 3, ROW_BITS = 16, NO_ARGUMENT = 6 };

// The effects from AFTER_RESULT on are known only once the call has returned.
enum action {
    NOTHING,
    ON_BYTES,
    ON_TEXT,
    ON_WIDE_TEXT,
    ON_END_OF_TEXT,
    ON_LOCK,
    ON_STREAM,
    ON_PATHS,
    ON_DESCRIPTOR,
    ON_CONTROL,
    ON_OPEN,
    ON_OPEN_STREAM,
    ON_CLOSE_STREAM,
    ON_BLIND_SPOT,
    AFTER_RESULT,
    AFTER_RETURNED_TEXT,
    AFTER_TEXT,
    AFTER_LINE,
    AFTER_OPEN,
    AFTER_OPEN_PAIR,
};

// A size is `unit` times the two arguments that count it. NO_ARGUMENT has the value 1.
struct effect {
    enum action action : 8;
    enum event_kind kind : 8;
    uint8_t argument, count, second_count;
    uint16_t unit;
};

// Versions of clang-format differ on a macro that is a list in braces.
// clang-format off
#define LISTED(...) {__VA_ARGS__}
// clang-format on

#define BYTES(kind, at, count, items, unit) LISTED(ON_BYTES, kind, at, count, items, unit)
#define READS(at, count) BYTES(STEP_READ, at, count, NO_ARGUMENT, 1)
#define WRITES(at, count) BYTES(STEP_WRITE, at, count, NO_ARGUMENT, 1)
#define READS_FIRST(at) READS(at, NO_ARGUMENT)
#define WRITES_FIRST(at) WRITES(at, NO_ARGUMENT)
#define READS_ITEMS(at, size, count) BYTES(STEP_READ, at, size, count, 1)
#define WRITES_ITEMS(at, size, count) BYTES(STEP_WRITE, at, size, count, 1)
#define READS_OBJECT(at, type) BYTES(STEP_READ, at, NO_ARGUMENT, NO_ARGUMENT, sizeof(type))
#define WRITES_OBJECT(at, type) BYTES(STEP_WRITE, at, NO_ARGUMENT, NO_ARGUMENT, sizeof(type))
#define READS_WIDE(at, count) BYTES(STEP_READ, at, count, NO_ARGUMENT, sizeof(wchar_t))
#define WRITES_WIDE(at, count) BYTES(STEP_WRITE, at, count, NO_ARGUMENT, sizeof(wchar_t))

// The second argument is the text whose length counts.
#define ONE(action, kind, at, other) LISTED(action, kind, at, other, NO_ARGUMENT, 1)
#define READS_TEXT(at) ONE(ON_TEXT, STEP_READ, at, at)
#define WRITES_TEXT(at) ONE(ON_TEXT, STEP_WRITE, at, at)
#define COPIES_TEXT(to, from) ONE(ON_TEXT, STEP_WRITE, to, from), READS_TEXT(from)
#define APPENDS_TEXT(to) ONE(ON_END_OF_TEXT, STEP_WRITE, to, to)
#define READS_WIDE_TEXT(at) ONE(ON_WIDE_TEXT, STEP_READ, at, at)
#define COPIES_WIDE_TEXT(to, from) ONE(ON_WIDE_TEXT, STEP_WRITE, to, from), READS_WIDE_TEXT(from)

#define WROTE_RESULT(at) ONE(AFTER_RESULT, STEP_WRITE, at, NO_ARGUMENT)
#define WROTE_RESULT_ITEMS(at, size) ONE(AFTER_RESULT, STEP_WRITE, at, size)
#define WROTE_RETURNED_TEXT ONE(AFTER_RETURNED_TEXT, STEP_WRITE, NO_ARGUMENT, NO_ARGUMENT)
#define WROTE_TEXT_UNLESS_ERROR(at) ONE(AFTER_TEXT, STEP_WRITE, at, at)
#define WROTE_LINE(at) ONE(AFTER_LINE, STEP_WRITE, at, at)

#define LOCKS(lock)                                                                                \
    LISTED(ON_LOCK, STEP_READ, NO_ARGUMENT, NO_ARGUMENT, NO_ARGUMENT, LIBRARY_LOCK_OF_##lock)
#define UNSEEN(spot) LISTED(ON_BLIND_SPOT, STEP_READ, NO_ARGUMENT, NO_ARGUMENT, NO_ARGUMENT, spot)
#define STREAM_READ(at) ONE(ON_STREAM, STEP_FILE_READ, at, at)
#define STREAM_WRITE(at) ONE(ON_STREAM, STEP_FILE_WRITE, at, at)
#define CLOSES_STREAM(at) ONE(ON_CLOSE_STREAM, STEP_CLOSE, at, at)
#define PATH_READ(at) ONE(ON_PATHS, STEP_FILE_READ, at, NO_ARGUMENT)
#define PATH_WRITE(at) ONE(ON_PATHS, STEP_FILE_WRITE, at, NO_ARGUMENT)
#define PATHS_WRITE(at, second) ONE(ON_PATHS, STEP_FILE_WRITE, at, second)
#define FILE_READ(at) ONE(ON_DESCRIPTOR, STEP_FILE_READ, at, at)
#define FILE_WRITE(at) ONE(ON_DESCRIPTOR, STEP_FILE_WRITE, at, at)
#define USES(at) ONE(ON_DESCRIPTOR, STEP_IO, at, at)
#define CONTROLS(at) ONE(ON_CONTROL, STEP_IO, at, (at) + 1)
#define OPENED ONE(AFTER_OPEN, STEP_IO, NO_ARGUMENT, NO_ARGUMENT)
#define OPENED_TEMPORARY(at) ONE(AFTER_OPEN, STEP_IO, at, at)
#define OPENED_PAIR(at) ONE(AFTER_OPEN_PAIR, STEP_IO, at, at)
#define OPENS(at, flags) ONE(ON_OPEN, STEP_IO, at, flags), OPENED
#define CREATES(at) PATH_WRITE(at), OPENED
#define OPENS_STREAM(at, mode) ONE(ON_OPEN_STREAM, STEP_IO, at, mode)

#define CALL(effects, ...) LISTED effects,
static const struct effect rows[][MOST_EFFECTS] = {
    {{NOTHING, STEP_READ, 0, 0, 0, 0}},
#include "hooks/libc/calls.def"
};

struct call {
    uintptr_t arguments[NO_ARGUMENT + 1];
    const char *name;
    uintptr_t pc;
    uint32_t file; // of its path
    bool is_on_file;
};

// Both of the registers in which a call may return its result.
struct result {
    uintptr_t word;
    double fraction;
};

static void touch(const struct call *call, uintptr_t start, size_t size, enum event_kind kind) {
    if (start) access_range((const void *)start, size, kind, call->pc);
}

static size_t size_of_text(uintptr_t text) {
    return text ? REAL(strlen)((const char *)text) + 1 : 0;
}

static void take_path(struct call *call, enum event_kind kind, uintptr_t path, uintptr_t second) {
    call->is_on_file = true;
    call->file =
        take_path_step(kind, (const char *)path, (const char *)second, call->name, call->pc);
}

static void take_descriptor(struct call *call, enum event_kind kind, int descriptor) {
    call->is_on_file = true;
    take_descriptor_step(kind, descriptor, call->name, call->pc);
}

static enum event_kind kind_of_open(bool changes) {
    return changes ? STEP_FILE_WRITE : STEP_FILE_READ;
}

static void before_call(struct call *call, const struct effect *effect) {
    uintptr_t subject = call->arguments[effect->argument], other = call->arguments[effect->count];
    switch (effect->action) {
    case ON_BYTES:
        return touch(call, subject, other * call->arguments[effect->second_count] * effect->unit,
                     effect->kind);
    case ON_TEXT:
        return touch(call, subject, size_of_text(other), effect->kind);
    case ON_WIDE_TEXT:
        return touch(call, subject, (REAL(wcslen)((const wchar_t *)other) + 1) * sizeof(wchar_t),
                     effect->kind);
    case ON_END_OF_TEXT:
        return touch(call, subject + size_of_text(subject) - 1, 1, effect->kind);
    case ON_LOCK:
        return access_library_lock(effect->unit, call->pc);
    case ON_STREAM:
        return take_stream_step((FILE *)subject, effect->kind, call->name, call->pc);
    case ON_CLOSE_STREAM:
        return before_closing_stream((FILE *)subject, call->name, call->pc);
    case ON_PATHS:
        return take_path(call, effect->kind, subject, effect->count == NO_ARGUMENT ? 0 : other);
    case ON_OPEN:
        take_path(call, kind_of_open(other & (O_CREAT | O_TRUNC)), subject, 0);
        if (other & O_CREAT) file_note_created(call->file);
        return;
    case ON_OPEN_STREAM:
        return take_path(call, kind_of_open(*(const char *)other != 'r'), subject, 0);
    case ON_CONTROL:
        return take_descriptor(
            call,
            (unsigned)other == FIOCLEX ? kind_of_setting_close_on_exec((int)subject) : STEP_IO,
            (int)subject);
    case ON_DESCRIPTOR:
        return take_descriptor(call, effect->kind, (int)subject);
    case ON_BLIND_SPOT:
        return channel_note_blind_spot(effect->unit);
    default:
        return;
    }
}

static void after_call(const struct call *call, const struct effect *effect, uintptr_t result) {
    uintptr_t subject = call->arguments[effect->argument];
    switch (effect->action) {
    case AFTER_RESULT:
        if ((ssize_t)result > 0)
            touch(call, subject, result * call->arguments[effect->count], STEP_WRITE);
        return;
    case AFTER_RETURNED_TEXT:
        return touch(call, result, size_of_text(result), STEP_WRITE);
    case AFTER_TEXT:
        if ((int)result == 0) touch(call, subject, size_of_text(subject), STEP_WRITE);
        return;
    case AFTER_LINE:
        if ((ssize_t)result > 0) touch(call, *(const uintptr_t *)subject, result + 1, STEP_WRITE);
        return;
    case AFTER_OPEN:
        return file_note_opened((int)result, effect->argument == NO_ARGUMENT
                                                 ? call->file
                                                 : file_of_path((const char *)subject));
    case AFTER_OPEN_PAIR:
        for (int i = 0; i < 2 && (int)result == 0; i++)
            file_note_opened(((const int *)subject)[i], 0);
        return;
    case ON_OPEN_STREAM:
        if (result) file_note_opened(descriptor_of_stream((FILE *)result), call->file);
        return;
    default:
        return;
    }
}

// Every stub in call_stubs.S comes here, with the registers that it was called with. Its row of
// calls.def lies above that of unsafe_calls.def; each counts from 1.
__attribute__((used)) struct result library_call(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                                                 uintptr_t e, uintptr_t f, double fraction,
                                                 struct real *real, size_t row_numbers,
                                                 const uintptr_t *return_slot) {
    struct result (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                              double) = real->address ? real->address : real_resolve(real);
    // Another library may have a function of that name, with other arguments.
    if (!is_in_program() || !is_c_library((uintptr_t)function))
        return function(a, b, c, d, e, f, fraction);
    struct call call = {
        {a, b, c, d, e, f, 1}, real->name, noting_stack(*return_slot, return_slot + 1), 0, false};
    const struct effect *effects = rows[row_numbers >> ROW_BITS];
    size_t unsafe_row = row_numbers % (1 << ROW_BITS);
    bool has_buffer = unsafe_row && unsafe_call_begin(unsafe_row - 1, call.arguments, call.pc);
    for (int i = 0; i < MOST_EFFECTS && effects[i].action; i++) before_call(&call, &effects[i]);

    int earlier_error = errno;
    if (call.is_on_file) errno = 0;
    struct result result = function(a, b, c, d, e, f, fraction);
    if (call.is_on_file && errno && ((int)result.word == -1 || !result.word)) file_note_error();
    if (call.is_on_file && !errno) errno = earlier_error;

    if (has_buffer && result.word) unsafe_call_note_buffer(unsafe_row - 1, result.word);
    for (int i = 0; i < MOST_EFFECTS && effects[i].action; i++)
        after_call(&call, &effects[i], result.word);
    return result;
}
