#include "hooks/libc/file_steps.h"

#include "base/real.h"
#include "hooks/libc/waiting.h"
#include "ipc/processes.h"
#include "sched/descriptors.h"

#include <limits.h>
#include <string.h>

// A call may be given a bad pointer to see it fail.
static bool is_readable(const char *path) {
    uint64_t first;
    return path && memory_load(self, &(struct step){.address = (uintptr_t)path, .size = 1}, &first);
}

// Of the part that lies so many folders up; 0 if the path has none.
static uint32_t hash_of_part(const char *path, int levels_up) {
    size_t end = REAL(strnlen)(path, PATH_MAX), start = end;
    for (int level = 0; level <= levels_up; level++) {
        for (end = start; end > 0 && path[end - 1] == '/';) end--;
        for (start = end; start > 0 && path[start - 1] != '/';) start--;
    }
    uint64_t hash = 0;
    for (size_t i = start; i < end; i++) hash = scramble(hash + (uint8_t)path[i]);
    return start < end ? (uint32_t)hash | 1 : 0;
}

static bool starts_with(const char *text, const char *start) {
    return REAL(strncmp)(text, start, REAL(strlen)(start)) == 0;
}

// To use a device or a file of the kernel's changes nothing that another reader finds there.
uint32_t file_of_path(const char *path) {
    bool is_special = (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")) ||
                      starts_with(path, "/proc/") || starts_with(path, "/sys/");
    return is_special ? 0 : hash_of_part(path, 0);
}

static struct step step_on_file(enum event_kind kind, uint32_t file) {
    return (struct step){.address = FILE_SPACE + file * sizeof(uint64_t), .size = 1, .kind = kind};
}

static void record_file(struct thread *thread, enum event_kind kind, uint32_t file) {
    if (file && (has_had_rivals || processes_are_several()))
        record_also(thread, step_on_file(kind, file), 0);
}

uint32_t take_path_step(enum event_kind kind, const char *path, const char *second,
                        const char *call, uintptr_t pc) {
    if (!is_in_program() || !is_readable(path)) return 0;
    bool has_second = is_readable(second);
    access_range(path, REAL(strnlen)(path, PATH_MAX) + 1, STEP_READ, pc);
    if (has_second) access_range(second, REAL(strnlen)(second, PATH_MAX) + 1, STEP_READ, pc);
    struct thread *thread = probe_enter();
    uint32_t file = file_of_path(path);
    struct step step = step_on_file(file ? kind : STEP_FILE_READ, file);
    step.pc = pc;
    step.call = call;
    scheduler_take(thread, step);
    scheduler_step_done(thread);
    record_step(thread, 0);
    if (kind == STEP_FILE_WRITE) thread->last_write = step.address;
    if (channel->plan.recording) record_file(thread, STEP_FILE_READ, hash_of_part(path, 1));
    if (has_second) record_file(thread, STEP_FILE_WRITE, file_of_path(second));
    probe_leave(thread);
    return file;
}

void record_file_of(struct thread *thread, enum event_kind kind, int descriptor) {
    record_file(thread, kind, origins_file_of(descriptor));
}

static uintptr_t address_of(int descriptor) {
    return (unsigned)descriptor < MAX_DESCRIPTORS
               ? DESCRIPTOR_SPACE + (uintptr_t)descriptor * DESCRIPTOR_STRIDE
               : (uintptr_t)ANY_DESCRIPTOR;
}

void step_on_descriptor(struct thread *thread, enum event_kind kind, int descriptor,
                        const char *call, uintptr_t pc) {
    bool uses_file = kind == STEP_FILE_READ || kind == STEP_FILE_WRITE;
    struct step step = {.pc = pc,
                        .address = address_of(descriptor),
                        .size = 1,
                        .kind = uses_file ? STEP_IO : kind,
                        .call = call};
    scheduler_take(thread, step);
    scheduler_step_done(thread);
    record_step(thread, 0);
    if (LIKELY(!channel->plan.recording)) return;
    if (uses_file) record_file_of(thread, kind, descriptor);
    if (step_is_on_descriptor(&step) && !origins_file_of(descriptor))
        record_also(thread,
                    (struct step){.address = (uintptr_t)ANY_DESCRIPTOR, .size = 1, .kind = STEP_IO},
                    0);
}

void take_descriptor_step(enum event_kind kind, int descriptor, const char *call, uintptr_t pc) {
    struct thread *thread = descriptor < 0 ? NULL : probe_enter();
    if (!thread) return;
    step_on_descriptor(thread, kind, descriptor, call, pc);
    if (kind != STEP_FILE_READ && kind != STEP_IO) thread->last_write = thread->step.address;
    probe_leave(thread);
}

void record_fresh_descriptor(int descriptor) {
    if (has_had_rivals) record_fresh_memory(address_of(descriptor), DESCRIPTOR_STRIDE);
}

void file_note_opened(int descriptor, uint32_t file) {
    struct thread *thread = descriptor < 0 ? NULL : probe_enter();
    if (!thread) return;
    origins_note_file(descriptor, file);
    record_fresh_descriptor(descriptor);
    probe_leave(thread);
}

static uint64_t *word_of_created(uint32_t file) {
    return &processes->run.created_files[(file >> 1) % CREATED_FILE_BITS / 64];
}

void file_note_created(uint32_t file) {
    __atomic_or_fetch(word_of_created(file), 1ULL << (file >> 1) % 64, __ATOMIC_RELAXED);
}

bool file_was_created(int descriptor) {
    uint32_t file = origins_file_of(descriptor);
    return file && *word_of_created(file) >> (file >> 1) % 64 & 1;
}

void file_note_error(void) {
    const char *name = strerrorname_np(errno);
    bool is_told = controlled && channel->plan.recording == RECORD_EVERY_STEP && name;
    struct thread *thread = is_told ? probe_enter() : NULL;
    if (!thread) return;
    if (thread->step.call)
        record_also(thread, (struct step){.kind = STEP_CALL_ERROR, .call = name}, 0);
    probe_leave(thread);
}
