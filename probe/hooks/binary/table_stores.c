#include "hooks/binary/table_stores.h"

#include "state/cxx_objects.h"
#include "state/heap.h"
#include "state/memory.h"

enum { WORD = 8, REX = 0x40, REX_W = 0x48, REX_R = 4, VEX2 = 0xC5, VEX3 = 0xC4 };

typedef int32_t __attribute__((aligned(1), may_alias)) loose_immediate;

// With two bases, an optimiser may store both pointers at once.
bool table_stores_may_include(const struct thread *thread, const struct step *step) {
    if ((step->size != WORD && step->size != 2UL * WORD) || step->address % WORD ||
        heap_check(step->address, step->size))
        return false;
    for (size_t offset = 0; offset < step->size; offset += WORD) {
        struct step word = {.address = step->address + offset, .size = WORD};
        if (!cxx_is_virtual_table(memory_peek(thread, &word))) return false;
    }
    return true;
}

static unsigned source_register(uint8_t modrm, bool is_high) {
    return (modrm >> 3 & 7) + (is_high ? 8 : 0);
}

static const uint8_t *past_memory_operand(const uint8_t *modrm) {
    unsigned mode = *modrm >> 6;
    bool has_index = (*modrm & 7) == 4;
    bool has_no_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return modrm + 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

// The register that movups, movaps, movdqu, movdqa or movq stores; -1 for other instructions.
static int vector_source(const uint8_t *code) {
    bool is_high = false;
    if (code[0] == VEX2 || (code[0] == VEX3 && (code[1] & 0x1F) == 1)) {
        is_high = !(code[1] & 0x80);
        code += code[0] == VEX2 ? 2 : 3;
    } else {
        if (*code == 0x66 || *code == 0xF3) code++;
        if ((*code & 0xF0) == REX) is_high = *code++ & REX_R;
        if (*code++ != 0x0F) return -1;
    }
    bool is_move = *code == 0x11 || *code == 0x29 || *code == 0x7F || *code == 0xD6;
    return is_move ? (int)source_register(code[1], is_high) : -1;
}

bool table_store_changes_nothing(const struct step *step, const uint8_t *instruction,
                                 const struct register_file *registers) {
    enum { MOVE_REGISTER = 0x89, MOVE_IMMEDIATE = 0xC7 };
    const uint64_t *memory = (const uint64_t *)step->address;
    bool is_wide = (instruction[0] & 0xF8) == REX_W;
    if (is_wide && instruction[1] == MOVE_REGISTER)
        return *memory ==
               registers->general[source_register(instruction[2], instruction[0] & REX_R)];
    if (is_wide && instruction[1] == MOVE_IMMEDIATE)
        return (int64_t)*memory == *(const loose_immediate *)past_memory_operand(instruction + 2);
    int source = vector_source(instruction);
    return source >= 0 && memory[0] == registers->vector[source][0] &&
           (step->size == WORD || memory[1] == registers->vector[source][1]);
}
