// The printf and scanf families. Each call is made through its twin that takes a va_list.
//
// To format or scan twice would cost too much, so the step of a write follows it.
#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/format_strings.h"
#include "hooks/libc/streams.h"
#include "sched/access.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations and lists of arguments.
#define LISTED(...) __VA_ARGS__

// Defines both twins by their symbols, since the headers lead some of the names to others.
// The body has `format`, `values`, `pc` and `call` at hand.
#define TWINS(name, v_name, parameters, arguments, body)                                           \
    static int name##_from(uintptr_t pc, UNUSED const char *call, LISTED parameters,               \
                           va_list values) {                                                       \
        static struct real real __attribute__((section("reals"), used)) = {#v_name, NULL};         \
        int (*function)(LISTED parameters, va_list) =                                              \
            real.address ? real.address : real_resolve(&real);                                     \
        body(function(LISTED arguments, values))                                                   \
    }                                                                                              \
    EXPORT int v_name##_symbol(LISTED parameters, va_list values) __asm__(#v_name);                \
    int v_name##_symbol(LISTED parameters, va_list values) {                                       \
        return name##_from(CALLER, #v_name, LISTED arguments, values);                             \
    }                                                                                              \
    EXPORT int name##_symbol(LISTED parameters, ...) __asm__(#name);                               \
    int name##_symbol(LISTED parameters, ...) {                                                    \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int result = name##_from(CALLER, #name, LISTED arguments, values);                         \
        va_end(values);                                                                            \
        return result;                                                                             \
    }

#define PRINTS(real_call)                                                                          \
    format_access_printed(format, values, pc);                                                     \
    return real_call;

#define PRINTS_TO_STREAM(real_call)                                                                \
    take_stream_step(stream, STEP_FILE_WRITE, call, pc);                                           \
    PRINTS(real_call)

#define PRINTS_TO_OUTPUT(real_call)                                                                \
    FILE *stream = stdout;                                                                         \
    PRINTS_TO_STREAM(real_call)

#define PRINTS_TO_DESCRIPTOR(real_call)                                                            \
    take_descriptor_step(STEP_FILE_WRITE, descriptor, call, pc);                                   \
    PRINTS(real_call)

#define PRINTS_TO_LOG(real_call)                                                                   \
    access_library_lock(LIBRARY_LOCK_OF_LOG, pc);                                                  \
    PRINTS(real_call)

#define PRINTS_WITHIN_LIMIT(real_call)                                                             \
    format_access_printed(format, values, pc);                                                     \
    int length = real_call;                                                                        \
    if (length >= 0) access_range(to, MIN((size_t)length + 1, limit), STEP_WRITE, pc);             \
    return length;

#define PRINTS_TO_BUFFER(real_call)                                                                \
    size_t limit = SIZE_MAX;                                                                       \
    PRINTS_WITHIN_LIMIT(real_call)

#define PRINTS_TO_NEW_BUFFER(real_call)                                                            \
    access_range(to, sizeof *to, STEP_WRITE, pc);                                                  \
    PRINTS(real_call)

#define SCANS(real_call)                                                                           \
    va_list targets;                                                                               \
    va_copy(targets, values);                                                                      \
    int assigned = real_call;                                                                      \
    format_access_scanned(format, targets, assigned, pc);                                          \
    va_end(targets);                                                                               \
    return assigned;

#define SCANS_STREAM(real_call)                                                                    \
    take_stream_step(stream, STEP_FILE_READ, call, pc);                                            \
    SCANS(real_call)

#define SCANS_INPUT(real_call)                                                                     \
    FILE *stream = stdin;                                                                          \
    SCANS_STREAM(real_call)

#define SCANS_TEXT(real_call)                                                                      \
    if (is_in_program()) access_range(text, REAL(strlen)(text) + 1, STEP_READ, pc);                \
    SCANS(real_call)

#define FORMAT const char *format

#define SCANNING(prefix)                                                                           \
    TWINS(prefix##scanf, prefix##vscanf, (FORMAT), (format), SCANS_INPUT)                          \
    TWINS(prefix##fscanf, prefix##vfscanf, (FILE * stream, FORMAT), (stream, format),              \
          SCANS_STREAM)                                                                            \
    TWINS(prefix##sscanf, prefix##vsscanf, (const char *text, FORMAT), (text, format), SCANS_TEXT)
// NOLINTEND(bugprone-macro-parentheses)

TWINS(printf, vprintf, (FORMAT), (format), PRINTS_TO_OUTPUT)
TWINS(fprintf, vfprintf, (FILE * stream, FORMAT), (stream, format), PRINTS_TO_STREAM)
TWINS(dprintf, vdprintf, (int descriptor, FORMAT), (descriptor, format), PRINTS_TO_DESCRIPTOR)
TWINS(sprintf, vsprintf, (char *to, FORMAT), (to, format), PRINTS_TO_BUFFER)
TWINS(snprintf, vsnprintf, (char *to, size_t limit, FORMAT), (to, limit, format),
      PRINTS_WITHIN_LIMIT)
TWINS(asprintf, vasprintf, (char **to, FORMAT), (to, format), PRINTS_TO_NEW_BUFFER)
TWINS(syslog, vsyslog, (int priority, FORMAT), (priority, format), PRINTS_TO_LOG)

TWINS(__printf_chk, __vprintf_chk, (int level, FORMAT), (level, format), PRINTS_TO_OUTPUT)
TWINS(__fprintf_chk, __vfprintf_chk, (FILE * stream, int level, FORMAT), (stream, level, format),
      PRINTS_TO_STREAM)
TWINS(__dprintf_chk, __vdprintf_chk, (int descriptor, int level, FORMAT),
      (descriptor, level, format), PRINTS_TO_DESCRIPTOR)
TWINS(__sprintf_chk, __vsprintf_chk, (char *to, int level, size_t room, FORMAT),
      (to, level, room, format), PRINTS_TO_BUFFER)
TWINS(__snprintf_chk, __vsnprintf_chk, (char *to, size_t limit, int level, size_t room, FORMAT),
      (to, limit, level, room, format), PRINTS_WITHIN_LIMIT)
TWINS(__asprintf_chk, __vasprintf_chk, (char **to, int level, FORMAT), (to, level, format),
      PRINTS_TO_NEW_BUFFER)
TWINS(__syslog_chk, __vsyslog_chk, (int priority, int level, FORMAT), (priority, level, format),
      PRINTS_TO_LOG)

SCANNING()
SCANNING(__isoc99_)
SCANNING(__isoc23_)
