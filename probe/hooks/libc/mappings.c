// Mappings. A call that takes memory away writes it, and shared memory gets run-wide addresses.
#include "base/real.h"
#include "hooks/libc/file_steps.h"
#include "hooks/libc/signals.h"
#include "hooks/libc/waiting.h"
#include "state/shared_memory.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

static size_t in_pages(size_t length) { return (length + PAGE - 1) & -(size_t)PAGE; }

static struct step removal(const void *start, size_t length, const char *call, uintptr_t pc) {
    // The kernel refuses any other range.
    bool is_valid = (uintptr_t)start % PAGE == 0 && (uintptr_t)start < DESCRIPTOR_SPACE &&
                    length < DESCRIPTOR_SPACE - (uintptr_t)start;
    return (struct step){.pc = pc,
                         .address = (uintptr_t)start,
                         .size = is_valid ? in_pages(length) : 0,
                         .kind = STEP_FREE,
                         .call = call};
}

// A null object means private memory.
static void note_mapped(void *start, size_t length, const struct shared_object *object,
                        uint64_t offset) {
    struct thread *thread = start == MAP_FAILED ? NULL : probe_enter();
    if (!thread) return;
    shared_memory_remove((uintptr_t)start, in_pages(length));
    if (object) shared_memory_add((uintptr_t)start, in_pages(length), *object, offset);
    if (has_had_rivals) record_fresh_memory((uintptr_t)start, length);
    has_had_rivals |= object && processes_are_several();
    probe_leave(thread);
}

static int note_unmapped(int result, const void *start, size_t length) {
    struct thread *thread = result < 0 ? NULL : probe_enter();
    if (!thread) return result;
    shared_memory_remove((uintptr_t)start, in_pages(length));
    probe_leave(thread);
    return result;
}

static struct shared_object object_of(int flags, int descriptor) {
    struct stat file = {0};
    bool has_file =
        !(flags & MAP_ANONYMOUS) && SYS(SYS_fstat, descriptor, &file) == 0 && S_ISREG(file.st_mode);
    return (struct shared_object){has_file ? file.st_dev : ANONYMOUS_DEVICE, file.st_ino,
                                  !has_file || !file.st_nlink || file_was_created(descriptor)};
}

EXPORT void *mmap(void *wanted, size_t length, int protection, int flags, int descriptor,
                  off_t offset) {
    if (protection & PROT_EXEC) channel_note_blind_spot(BLIND_GENERATED_CODE);
    if (!(flags & MAP_ANONYMOUS)) take_descriptor_step(STEP_FILE_READ, descriptor, "mmap", CALLER);
    void *start = REAL(mmap)(wanted, length, protection, flags, descriptor, offset);
    if (!is_in_program()) return start;
    struct shared_object object = object_of(flags, descriptor);
    note_mapped(start, length, flags & MAP_SHARED ? &object : NULL,
                object.device == ANONYMOUS_DEVICE ? 0 : offset);
    return start;
}

ALIAS(mmap64, mmap);

EXPORT int munmap(void *start, size_t length) {
    access_removal(removal(start, length, "munmap", CALLER), 0);
    return note_unmapped(REAL(munmap)(start, length), start, length);
}

// One that may move takes all of the old range away, and any other only what it cuts off.
EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = va_arg(rest, void *);
    va_end(rest);
    bool may_move = (flags & MREMAP_FIXED) || ((flags & MREMAP_MAYMOVE) && length > old_length);
    size_t kept = may_move ? 0 : MIN(in_pages(length), old_length);
    access_removal(removal((char *)old + kept, old_length - kept, "mremap", CALLER), 0);
    void *start = REAL(mremap)(old, old_length, length, flags, wanted);
    struct thread *thread = start == MAP_FAILED ? NULL : probe_enter();
    if (!thread) return start;
    shared_memory_move((uintptr_t)old, in_pages(old_length), (uintptr_t)start, in_pages(length));
    if (start != old && has_had_rivals) record_fresh_memory((uintptr_t)start, length);
    probe_leave(thread);
    return start;
}

// To take away only the right to write is no harm to readers. A program that handles the fault may
// mean an access to meet it.
EXPORT int mprotect(void *start, size_t length, int protection) {
    if (protection & PROT_EXEC) channel_note_blind_spot(BLIND_GENERATED_CODE);
    struct step step = removal(start, length, "mprotect", CALLER);
    if (protection != PROT_NONE) step.kind = STEP_READ;
    step.ignored = signal_is_handled(SIGSEGV);
    if (!(protection & PROT_WRITE)) access_removal(step, 0);
    return REAL(mprotect)(start, length, protection);
}

EXPORT void *shmat(int segment, const void *wanted, int flags) {
    void *start = REAL(shmat)(segment, wanted, flags);
    struct shmid_ds status = {0};
    if (is_in_program() && SYS(SYS_shmctl, segment, IPC_STAT, &status) == 0)
        note_mapped(
            start, status.shm_segsz,
            &(struct shared_object){SEGMENT_DEVICE, segment, status.shm_cpid == SYS(SYS_getpid)},
            0);
    return start;
}

EXPORT int shmdt(const void *start) {
    size_t length = is_in_program() ? shared_memory_length_at((uintptr_t)start) : 0;
    access_removal(removal(start, length, "shmdt", CALLER), 0);
    return note_unmapped(REAL(shmdt)(start), start, length);
}
