#include "state/hook_elision.h"

#include "state/modules.h"
#include "state/patches.h"

#include <sys/mman.h>

enum { CALL = 0xE8, SHORT_JUMP = 0xEB, INDIRECT = 0xFF, BY_CALL = 0x15, BY_JUMP = 0x25 };
enum { DIRECT_LENGTH = 5, INDIRECT_LENGTH = 6 };

typedef int32_t __attribute__((aligned(1), may_alias)) displacement;

static const uint8_t *target_of(const uint8_t *instruction_end) {
    return instruction_end + ((const displacement *)instruction_end)[-1];
}

static bool ends_indirect(const uint8_t *end, uint8_t kind) {
    return end[-INDIRECT_LENGTH] == INDIRECT && end[1 - INDIRECT_LENGTH] == kind;
}

// A function that ends by jumping to a hook must not be taken for the hook.
static bool calls_probe(const uint8_t *end) {
    enum { END_OF_BRANCH = 0xF3, END_OF_BRANCH_LENGTH = 4, BOUND_PREFIX = 0xF2 };
    if (!ends_indirect(end, BY_CALL)) {
        if (end[-DIRECT_LENGTH] != CALL || !module_at((uintptr_t)target_of(end))) return false;
        const uint8_t *stub = target_of(end);
        if (*stub == END_OF_BRANCH) stub += END_OF_BRANCH_LENGTH;
        end = stub + (*stub == BOUND_PREFIX) + INDIRECT_LENGTH;
        if (!ends_indirect(end, BY_JUMP)) return false;
    }
    return module_at((uintptr_t)target_of(end)) && is_probe(*(const uintptr_t *)target_of(end));
}

void hook_elision_offer(const struct step *step) {
    if (step->is_bare_hook && (step->is_raw || calls_probe((const uint8_t *)step->pc)))
        channel_emit((struct event){.kind = EVENT_BUSY_SITE, .address = site_of(step->pc)});
}

// Where the system forbids writing to code, the hook simply stays.
static void overwrite(uintptr_t code, const uint8_t *bytes, size_t size) {
    size_t length = code % PAGE + size;
    if (SYS(SYS_mprotect, code & -PAGE, length, PROT_READ | PROT_WRITE | PROT_EXEC) < 0) return;
    for (size_t i = 0; i < size; i++) ((volatile uint8_t *)code)[i] = bytes[i];
    SYS(SYS_mprotect, code & -PAGE, length, PROT_READ | PROT_EXEC);
}

static void elide_call(uintptr_t pc) {
    // From its second byte on, this is an instruction that does nothing too.
    static const uint8_t nothing[INDIRECT_LENGTH] = {0x66, 0x0F, 0x1F, 0x44, 0, 0};
    const uint8_t *end = (const uint8_t *)pc;
    size_t length = ends_indirect(end, BY_CALL)   ? INDIRECT_LENGTH
                    : end[-DIRECT_LENGTH] == CALL ? DIRECT_LENGTH
                                                  : 0;
    if (length) overwrite(pc - length, nothing + sizeof nothing - length, length);
}

// HookWriter.java puts 27 or 28 bytes before the instruction, from a `lea` to an indirect call.
static void elide_copy(uintptr_t copy) {
    enum { FIRST_BYTE = 0x48, SHORTER = 27, LONGER = 28 };
    const uint8_t *hook = (const uint8_t *)copy;
    for (uint8_t length = SHORTER; length <= LONGER && *hook == FIRST_BYTE; length++) {
        if (ends_indirect(hook + length, BY_CALL))
            overwrite(copy, (const uint8_t[]){SHORT_JUMP, length - 2}, 2);
    }
}

void hook_elision_apply(void) {
    for (size_t i = 0; i < channel->plan.watched_count; i++) {
        const struct watched *entry = &channel->watched[i];
        uintptr_t pc = entry->flags & WATCH_ELIDE ? pc_of(entry->site) : 0;
        if (!pc) continue;
        uintptr_t copy = patches_copy_of(pc - 1);
        if (copy) {
            elide_copy(copy);
        } else if (channel->modules[(entry->site >> SITE_MODULE_SHIFT) - 1].instrumented) {
            elide_call(pc);
        }
    }
}
