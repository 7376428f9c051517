// malloc and its kin, served by the heap guard once a run has begun.
#include "base/real.h"
#include "detect/failure.h"
#include "detect/recorder.h"
#include "hooks/libc/preparation.h"
#include "hooks/tsan/allocations.h"
#include "sched/access.h"
#include "sched/choices.h"
#include "sched/scheduler.h"
#include "sched/systematic.h"
#include "sched/turn.h"
#include "sched/weak_memory.h"
#include "state/contexts.h"
#include "state/happens_before.h"
#include "state/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { OPERATOR_NEW_LENGTH = 96, OPERATOR_NEW_FRAME_WORDS = 4 };

// Each is saved among the switches.
enum { MOST_REUSES = 4096 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

#define HEAP_LOCK (LIBRARY_LOCK_SPACE + LIBRARY_LOCK_OF_HEAP)

static uintptr_t operator_new;

void allocator_prepare(void) {
    operator_new = (uintptr_t)dlsym(RTLD_NEXT, "_Znwm");
    // A program at a fixed address that takes malloc's address has only a stub of that name.
    Dl_info file;
    const ElfW(Sym) *symbol = NULL;
    void *first = dlsym(RTLD_DEFAULT, "malloc");
    dladdr1(first, &file, (void **)&symbol, RTLD_DL_SYMENT);
    bool is_replaced = !is_probe((uintptr_t)first) && symbol && symbol->st_shndx != SHN_UNDEF;
    if (is_replaced || !is_c_library((uintptr_t)dlsym(RTLD_NEXT, "malloc")))
        channel->blind_spots |= BLIND_OTHER_ALLOCATOR;
}

// The line that says `new` tells a reader more than the C++ library's call of malloc.
static uintptr_t caller_past_new(uintptr_t pc, const uintptr_t *stack) {
    if (pc - operator_new >= OPERATOR_NEW_LENGTH) return pc;
    // The stack is aligned at each call, so return addresses lie in odd words.
    for (int i = 1; i < OPERATOR_NEW_FRAME_WORDS; i += 2)
        if (is_instrumented(stack[i])) return stack[i];
    return pc;
}

// Returns the block that the plan wants to be used again, if any.
static struct block *take_step(struct thread *thread, size_t size, size_t alignment, uintptr_t pc) {
    static uint32_t reuses;
    thread->step = (struct step){.pc = pc, .kind = STEP_ALLOCATE, .library_lock = HEAP_LOCK};
    thread->intention.size = size + (alignment > 16 ? alignment : 0);
    scheduler_step(thread);
    struct block *freed = live_count > 1 ? heap_last_freed(size, alignment) : NULL;
    bool is_asked = is_systematic
                        ? systematic_option(thread, CHOICE_ADDRESS_REUSE, freed ? 1 << 1 : 0)
                        : choice_asked(thread, CHOICE_ADDRESS_REUSE);
    scheduler_step_done(thread);
    if (!freed) return NULL;
    if (!is_asked || reuses == MOST_REUSES) {
        if (channel->plan.recording == RECORD_DISTINCT && race_rules_is_new(pc, 0))
            record_also(thread, thread->step, 0);
        return NULL;
    }
    reuses++;
    choice_make(thread, CHOICE_ADDRESS_REUSE, 1);
    thread->step.address = freed->start;
    thread->step.size = MAX(size, 1);
    record_also(thread, thread->step, 0);
    return freed;
}

enum allocation { ALLOCATION_PLAIN, ALLOCATION_ZEROED, ALLOCATION_OF_SUCCESSOR };

// The C library allocates and frees while it holds locks of its own, so that is no place to lose
// the turn. A reallocation has only the step of its release.
static void *allocate(size_t size, size_t alignment, enum allocation how, uintptr_t pc) {
    bool is_step = is_in_program() && how != ALLOCATION_OF_SUCCESSOR && !is_c_library(pc);
    bool is_scheduled = is_step && (++self->steps >= self->limit || site_may_be_watched(pc));
    bool zeroed = how == ALLOCATION_ZEROED;
    struct thread *thread = probe_enter();
    struct block *freed = is_scheduled ? take_step(thread, size, alignment, pc) : NULL;
    struct block *block =
        freed ? heap_reuse(freed, size, alignment) : heap_allocate(size, alignment);
    if (block && block->is_recycled && zeroed) fill_bytes((void *)block->start, 0, size);
    if (block && thread) {
        block->allocation = context_at(thread, pc);
        block->allocator = thread->index;
        if (block->is_recycled) record_fresh_memory(block->start, size);
        if (block->is_recycled && follows_orders) order_acquire(thread, &freed_clocks);
    }
    if (thread) probe_leave(thread);
    if (block) allocations_note((void *)block->start, size);
    if (!block) errno = ENOMEM;
    return block ? (void *)block->start : NULL;
}

static struct block *block_at(void *memory) {
    static const char complaint[] = "free(): invalid pointer\n";
    struct block *block = heap_block_at((uintptr_t)memory);
    if (block) return block;
    SYS(SYS_write, 2, complaint, sizeof complaint - 1);
    abort();
}

static struct thread *schedule_release(const struct block *block, uintptr_t pc) {
    if (!is_in_program()) return NULL;
    struct step step = {.pc = pc,
                        .address = block->start,
                        .size = MAX(block->size, 1),
                        .kind = STEP_FREE,
                        .library_lock = HEAP_LOCK};
    bool is_step = !is_c_library(pc);
    self->steps += is_step;
    self->last_write = block->start;
    struct thread *thread = probe_enter();
    thread->step = step;
    if (is_step) access_schedule(thread, step);
    if (block->is_freed && !(thread->step.watch_flags & WATCH_TOLERATE))
        failure_report_access(thread, FAILURE_DOUBLE_FREE, NULL);
    if (is_step && follows_orders) weak_memory_access(thread);
    if (follows_orders) order_release(thread, &freed_clocks);
    if (is_step) record_step(thread, 0);
    return thread;
}

static void release(struct block *block, void *successor, size_t successor_size, uintptr_t pc) {
    if (!block->is_freed) allocations_note_release((void *)block->start);
    struct thread *thread = schedule_release(block, pc);
    if (successor) REAL(memcpy)(successor, (void *)block->start, MIN(block->size, successor_size));
    if (!block->is_freed) {
        block->release = thread ? context_at(thread, pc) : 0;
        block->releaser = thread ? thread->index : 0;
        heap_release(block);
    }
    if (thread) probe_leave(thread);
}

EXPORT void *malloc(size_t size) {
    if (!heap_is_open) return __libc_malloc(size);
    return allocate(size, 0, ALLOCATION_PLAIN, caller_past_new(CALLER, __builtin_dwarf_cfa()));
}

EXPORT void *calloc(size_t count, size_t size) {
    if (!heap_is_open) return __libc_calloc(count, size);
    size_t total;
    return allocate(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, 0,
                    ALLOCATION_ZEROED, CALLER);
}

EXPORT void free(void *memory) {
    if (!heap_contains((uintptr_t)memory) || !heap_is_open) return __libc_free(memory);
    release(block_at(memory), NULL, 0, CALLER);
}

// A block always moves, so that a pointer which outlives the call is caught.
EXPORT void *realloc(void *old, size_t size) {
    uintptr_t pc = CALLER;
    if (!heap_is_open || (old && !heap_contains((uintptr_t)old))) return __libc_realloc(old, size);
    if (!old) return allocate(size, 0, ALLOCATION_PLAIN, pc);
    void *successor = size ? allocate(size, 0, ALLOCATION_OF_SUCCESSOR, pc) : NULL;
    if (successor || !size) release(block_at(old), successor, size, pc);
    return successor;
}

static void *allocate_aligned(size_t alignment, size_t size, uintptr_t pc) {
    bool is_power_of_two = alignment && !(alignment & (alignment - 1));
    if (!heap_is_open || !is_power_of_two) return __libc_memalign(alignment, size);
    return allocate(size, alignment, ALLOCATION_PLAIN, pc);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALLER);
}

ALIAS(aligned_alloc, memalign);

EXPORT void *valloc(size_t size) { return allocate_aligned(PAGE, size, CALLER); }

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
    void *memory = allocate_aligned(alignment, size, CALLER);
    if (memory) *result = memory;
    return memory ? 0 : ENOMEM;
}

EXPORT size_t malloc_usable_size(void *memory) {
    if (heap_is_open && heap_contains((uintptr_t)memory)) return block_at(memory)->size;
    return REAL(malloc_usable_size)(memory);
}
