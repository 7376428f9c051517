#include "hooks/libc/streams.h"

#include "base/real.h"
#include "hooks/libc/descriptor_table.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/waiting.h"

#include <string.h>

int descriptor_of_stream(FILE *stream) {
    int error = errno;
    int descriptor = stream ? fileno(stream) : -1;
    errno = error;
    return descriptor;
}

void take_stream_step(FILE *stream, enum event_kind kind, const char *call, uintptr_t pc) {
    struct thread *thread = probe_enter();
    if (!thread) return;
    uintptr_t address = (uintptr_t)stream;
    scheduler_take(thread, (struct step){.pc = pc,
                                         .address = address,
                                         .size = 1,
                                         .kind = STEP_IO,
                                         .call = call,
                                         .library_lock = address});
    access_guard(thread);
    scheduler_step_done(thread);
    record_step(thread, 0);
    if (channel->plan.recording) record_file_of(thread, kind, descriptor_of_stream(stream));
    thread->last_write = address;
    probe_leave(thread);
}

// What it has yet to write goes out now.
void before_closing_stream(FILE *stream, const char *call, uintptr_t pc) {
    take_stream_step(stream, STEP_FILE_WRITE, call, pc);
    int descriptor = descriptor_of_stream(stream);
    take_descriptor_step(STEP_CLOSE, descriptor, call, pc);
    before_closing(descriptor);
}

EXPORT int puts(const char *text) {
    take_stream_step(stdout, STEP_FILE_WRITE, "puts", CALLER);
    if (self) access_range(text, REAL(strlen)(text) + 1, STEP_READ, CALLER);
    return REAL(puts)(text);
}

EXPORT int fputs(const char *text, FILE *stream) {
    take_stream_step(stream, STEP_FILE_WRITE, "fputs", CALLER);
    if (self) access_range(text, REAL(strlen)(text) + 1, STEP_READ, CALLER);
    return REAL(fputs)(text, stream);
}

EXPORT int fputc(int character, FILE *stream) {
    take_stream_step(stream, STEP_FILE_WRITE, "fputc", CALLER);
    return REAL(fputc)(character, stream);
}

ALIAS(putc, fputc);

EXPORT size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    take_stream_step(stream, STEP_FILE_WRITE, "fwrite", CALLER);
    access_range(items, size * count, STEP_READ, CALLER);
    return REAL(fwrite)(items, size, count, stream);
}
