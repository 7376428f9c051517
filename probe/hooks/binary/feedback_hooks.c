// The C behind the stubs for branches and comparisons. FeedbackWriter.java writes their calls.
#include "hooks/binary/hooks.h"
#include "ipc/feedback.h"
#include "state/patches.h"

// Enough to follow a loop along a long magic value.
enum { COMPARISONS_A_PLACE = 72, MOST_CASES = 256, NOP_OPCODE_BYTES = 3 };

KEEPS_REGISTERS void hook_branch(uint64_t branch, const struct patch *const *copy) {
    const struct patch *patch = copy[SLOT_PATCH];
    feedback_count(&patch->counters[branch], patch->image->text_sum + branch);
}

GENERAL_REGISTERS_ONLY static uint64_t load(uintptr_t address, size_t size) {
    if (size == 1) return *(const uint8_t *)address;
    if (size == 2) return *(const unaligned16 *)address;
    return size == 4 ? *(const unaligned32 *)address : *(const unaligned64 *)address;
}

// Two addresses in one region, as at the end of a loop, say nothing of the input.
GENERAL_REGISTERS_ONLY static bool are_neighbours(uint64_t left, uint64_t right) {
    return left >> 44 && !(left >> 47) && left >> 32 == right >> 32;
}

// Memory that the program chose has just been read by its own instruction.
KEEPS_REGISTERS void hook_compare(uint64_t left, uint64_t right, const uint8_t *resume) {
    const struct compare_request *request = (const void *)(resume + NOP_OPCODE_BYTES);
    size_t size = request->size;
    bool is_switch = request->flags & COMPARE_CASES;
    if (!feedback_admits((uintptr_t)resume, is_switch ? 4 : COMPARISONS_A_PLACE)) return;
    if (size > sizeof left) return feedback_compare((void *)left, size, (void *)right, size);
    if (request->flags & COMPARE_LEFT_IN_MEMORY) left = load(left, size);
    if (request->flags & COMPARE_RIGHT_IN_MEMORY) right = load(right, size);
    if (request->flags & COMPARE_SUBTRACTED) left += right;
    if (request->flags & COMPARE_XORED) left ^= right;
    if (size == sizeof left && are_neighbours(left, right)) return;
    left += request->bias;
    uint64_t count = is_switch ? MIN(right + 1, MOST_CASES) : 1;
    right = (is_switch ? 0 : right) + request->bias;
    for (; count > 0; count--, right++) feedback_compare(&left, size, &right, size);
}
