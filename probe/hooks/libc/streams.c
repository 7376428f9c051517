// Output through stdio. Each call is a switch point, so that output whose order is free is seen to
// vary, and is not blamed on a race.
#include "base/real.h"
#include "hooks/libc/waiting.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void before_output(FILE *stream, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    scheduler_instant(thread, STEP_IO, stream, pc);
    thread->last_write = (uintptr_t)stream;
    probe_leave(thread);
}

EXPORT int vfprintf(FILE *stream, const char *format, va_list values) {
    before_output(stream, CALLER);
    return REAL(vfprintf)(stream, format, values);
}

// The body of a variadic call, given the function that takes a va_list in its place.
#define PRINT(function, stream, ...)                                                               \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    before_output(stream, CALLER);                                                                 \
    int result = function(stream, __VA_ARGS__, values);                                            \
    va_end(values);                                                                                \
    return result

EXPORT int printf(const char *format, ...) { PRINT(REAL(vfprintf), stdout, format); }

EXPORT int fprintf(FILE *stream, const char *format, ...) { PRINT(REAL(vfprintf), stream, format); }

int __vfprintf_chk(FILE *stream, int level, const char *format, va_list values);

EXPORT int __printf_chk(int level, const char *format, ...) {
    PRINT(__vfprintf_chk, stdout, level, format);
}

EXPORT int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    PRINT(__vfprintf_chk, stream, level, format);
}

EXPORT int puts(const char *text) {
    before_output(stdout, CALLER);
    if (self) access_range(text, REAL(strlen)(text) + 1, STEP_READ, CALLER);
    return REAL(puts)(text);
}

EXPORT int fputs(const char *text, FILE *stream) {
    before_output(stream, CALLER);
    if (self) access_range(text, REAL(strlen)(text) + 1, STEP_READ, CALLER);
    return REAL(fputs)(text, stream);
}

EXPORT int fputc(int character, FILE *stream) {
    before_output(stream, CALLER);
    return REAL(fputc)(character, stream);
}

ALIAS(putc, fputc);

EXPORT size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    before_output(stream, CALLER);
    access_range(items, size * count, STEP_READ, CALLER);
    return REAL(fwrite)(items, size, count, stream);
}
