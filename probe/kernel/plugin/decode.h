// Reads from an instruction's bytes what it does to memory and to the flow of control. It knows the
// general-purpose instructions, which are all that a kernel's C code has.
#pragma once

#include "kernel/plugin/machine.h"

enum action {
    ACTION_NONE,
    ACTION_READ,
    ACTION_WRITE,
    ACTION_UPDATE, // a load and then a store
    ACTION_ATOMIC,
    ACTION_CALL,
    ACTION_JUMP,
    ACTION_RETURN,
    ACTION_TRAP, // ud2, as in BUG and WARN
};

enum { NO_REGISTER = 16, LONGEST_INSTRUCTION = 15 };

struct instruction {
    int64_t displacement; // or the target of a direct call or jump
    uint8_t action, length, size;
    uint8_t base, index, scale;
    bool can_restart;   // QEMU has stored all of the CPU's state before its access
    uint8_t bit_offset; // the register that moves the address of bt and its like
};

// Per-CPU variables, the stack and string instructions give ACTION_NONE.
struct instruction decode(const uint8_t *bytes, size_t length, uint64_t pc);

// Whether this load begins the read side of a sequence count: it is tested for an odd value, which
// leads to a pause.
bool decode_begins_sequence(struct cpu *cpu, uint64_t next_pc);

static inline uint64_t decode_address(const struct instruction *what,
                                      const struct registers *state) {
    uint64_t address = what->displacement;
    if (what->base != NO_REGISTER) address += state->general[what->base];
    if (what->index != NO_REGISTER) address += state->general[what->index] << what->scale;
    if (what->bit_offset == NO_REGISTER) return address;
    int64_t bit = (int64_t)state->general[what->bit_offset];
    return address + (what->size == 8 ? (bit >> 6) * 8 : ((int32_t)bit >> 5) * 4);
}
