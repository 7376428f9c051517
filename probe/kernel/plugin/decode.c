#include "kernel/plugin/decode.h"

#include <string.h>

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, TWO_BYTES = 0x0F00 };

struct form {
    enum action action;
    int size; // 0 for that of the operands
};

static struct form sized_by_low_bit(enum action action, int opcode) {
    return (struct form){action, !(opcode & 1)};
}

// `group` is the middle field of the ModRM byte.
static struct form form_of(int opcode, int group) {
    if (opcode < 0x40 && (opcode & 7) < 4)
        return sized_by_low_bit((opcode & 2) || opcode >= 0x38 ? ACTION_READ : ACTION_UPDATE,
                                opcode);
    switch (opcode) {
    case 0x63:
        return (struct form){ACTION_READ, 4};
    case 0x69:
    case 0x6B:
    case TWO_BYTES + 0x40 ... TWO_BYTES + 0x4F:
    case TWO_BYTES + 0xA3:
    case TWO_BYTES + 0xAF:
    case TWO_BYTES + 0xB8:
    case TWO_BYTES + 0xBC ... TWO_BYTES + 0xBD:
        return (struct form){ACTION_READ, 0};
    case 0x80 ... 0x83:
        return sized_by_low_bit(group == 7 ? ACTION_READ : ACTION_UPDATE, opcode);
    case 0x84 ... 0x85:
    case 0x8A ... 0x8B:
        return sized_by_low_bit(ACTION_READ, opcode);
    case 0x86 ... 0x87:
        return sized_by_low_bit(ACTION_ATOMIC, opcode);
    case 0x88 ... 0x89:
    case 0xC6 ... 0xC7:
        return sized_by_low_bit(ACTION_WRITE, opcode);
    case 0xC0 ... 0xC1:
    case 0xD0 ... 0xD3:
    case TWO_BYTES + 0xB0 ... TWO_BYTES + 0xB1:
    case TWO_BYTES + 0xC0 ... TWO_BYTES + 0xC1:
        return sized_by_low_bit(ACTION_UPDATE, opcode);
    case 0xF6 ... 0xF7:
        return sized_by_low_bit(group == 2 || group == 3 ? ACTION_UPDATE : ACTION_READ, opcode);
    case 0xFE ... 0xFF:
        if (group == 6) return (struct form){ACTION_READ, 8};
        return sized_by_low_bit(group < 2 ? ACTION_UPDATE : ACTION_NONE, opcode);
    case TWO_BYTES + 0x90 ... TWO_BYTES + 0x9F:
        return (struct form){ACTION_WRITE, 1};
    case TWO_BYTES + 0xAB:
    case TWO_BYTES + 0xB3:
    case TWO_BYTES + 0xBB:
        return (struct form){ACTION_UPDATE, 0};
    case TWO_BYTES + 0xBA:
        return (struct form){group == 4 ? ACTION_READ : ACTION_UPDATE, 0};
    case TWO_BYTES + 0xB6 ... TWO_BYTES + 0xB7:
    case TWO_BYTES + 0xBE ... TWO_BYTES + 0xBF:
        return (struct form){ACTION_READ, 1 + (opcode & 1)};
    default:
        return (struct form){ACTION_NONE, 0};
    }
}

static int32_t signed_at(const uint8_t *bytes) { return (int32_t)((const unaligned32 *)bytes)[0]; }

static void decode_operand(struct instruction *into, const uint8_t *at, int rex, uint64_t next) {
    int mode = *at >> 6, base = *at & 7;
    bool has_index_byte = base == RSP;
    if (has_index_byte) {
        at++;
        int index = (*at >> 3 & 7) + (rex & REX_X ? 8 : 0);
        into->index = index == RSP ? NO_REGISTER : index;
        into->scale = *at >> 6;
        base = *at & 7;
    }
    at++;
    if (mode == 0 && base == 5) {
        into->displacement = signed_at(at) + (int64_t)(has_index_byte ? 0 : next);
        return;
    }
    into->base = base + (rex & REX_B ? 8 : 0);
    into->displacement = mode == 0 ? 0 : mode == 1 ? (int8_t)*at : signed_at(at);
}

static enum action flow_of(int opcode, int group) {
    if (opcode == 0xE8 || (opcode == 0xFF && group == 2)) return ACTION_CALL;
    if (opcode == 0xE9) return ACTION_JUMP;
    if (opcode == 0xC3) return ACTION_RETURN;
    return opcode == TWO_BYTES + 0x0B ? ACTION_TRAP : ACTION_NONE;
}

struct instruction decode(const uint8_t *bytes, size_t length, uint64_t pc) {
    struct instruction result = {
        .length = length, .base = NO_REGISTER, .index = NO_REGISTER, .bit_offset = NO_REGISTER};
    bool is_locked = false, is_narrow = false;
    const uint8_t *at = bytes;
    for (; *at && strchr("\xF0\xF2\xF3\x2E\x3E\x66", *at); at++) {
        is_locked |= *at == 0xF0;
        is_narrow |= *at == 0x66;
    }
    int rex = (*at & 0xF0) == 0x40 ? *at++ : 0;
    int opcode = *at++;
    if (opcode == 0x0F) opcode = TWO_BYTES + *at++;
    int group = *at >> 3 & 7;

    result.action = flow_of(opcode, group);
    if (opcode == 0xE8 || opcode == 0xE9)
        result.displacement = (int64_t)(pc + length) + signed_at(at);
    struct form form = form_of(opcode, group);
    if (form.action == ACTION_NONE || *at >> 6 == 3) return result;

    decode_operand(&result, at, rex, pc + length);
    if (result.base == RSP) return result;
    result.action = is_locked ? ACTION_ATOMIC : form.action;
    // For a shift or a set on a condition, it first works out the flags.
    result.can_restart = (opcode & ~0x13) != 0xC0 && (opcode & ~0xF) != TWO_BYTES + 0x90;
    result.size = form.size ? form.size : rex & REX_W ? 8 : is_narrow ? 2 : 4;
    if ((opcode & ~0x18) == TWO_BYTES + 0xA3) result.bit_offset = group + (rex & REX_R ? 8 : 0);
    return result;
}

static bool is_pause(struct cpu *cpu, uint64_t pc) {
    uint8_t bytes[2];
    return machine_read(cpu, pc, bytes, sizeof bytes) && bytes[0] == 0xF3 && bytes[1] == 0x90;
}

bool decode_begins_sequence(struct cpu *cpu, uint64_t next_pc) {
    uint8_t bytes[16];
    if (!machine_read(cpu, next_pc, bytes, sizeof bytes)) return false;
    const uint8_t *at = bytes + ((bytes[0] & 0xF0) == 0x40);
    if (at[0] == 0xF6 && at[1] >> 3 == 0x18) {
        at++;
    } else if (at[0] != 0xA8) {
        return false;
    }
    if (at[1] != 1) return false;
    at += 2;
    bool is_short = (at[0] & 0xFE) == 0x74;
    if (!is_short && (at[0] != 0x0F || (at[1] & 0xFE) != 0x84)) return false;
    uint64_t after = next_pc + (at - bytes) + (is_short ? 2 : 6);
    bool jumps_if_odd = at[!is_short] & 1;
    int64_t distance = is_short ? (int8_t)at[1] : signed_at(at + 2);
    return is_pause(cpu, jumps_if_odd ? after + distance : after);
}
