package dev.deadheat.patch;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.model.probe.Probe;
import java.util.List;

/**
 * Writes the calls of the hooks that guide the fuzzing of inputs.
 *
 * <p>Each function and each way out of a conditional jump has a counter of its own. Unlike AFL's
 * hashed pairs of blocks, these do not depend on where threads switch.
 */
final class FeedbackWriter {
  /** The probe counts the targets of indirect jumps in these. */
  private static final int JUMP_COUNTERS = 1 << Probe.JUMP_COUNTER_BITS;

  private static final int VECTOR_BYTES = 16;

  private final Assembler out;
  private final Text text;
  private List<Instruction> code = List.of();
  private int index;
  private int counters = JUMP_COUNTERS;

  FeedbackWriter(Assembler out, Text text) {
    this.out = out;
    this.text = text;
  }

  int counterCount() {
    return counters;
  }

  /** Then each of its instructions is shown to {@link #before} and {@link #after}, in order. */
  void begin(Body body) {
    code = text.between(body.start, body.end);
    index = 0;
  }

  void before(Instruction instruction) {
    if (index == 0) {
      out.beginHook();
      // mov edi, counter
      out.bytes(0xB8 + Assembler.RDI);
      count(1);
    }
    if (instruction.isJccShortOrNear()) {
      out.beginHook();
      // setcc dil; movzx edi, dil; lea edi, [rdi + counter]
      out.bytes(0x40, 0x0F, 0x90 + instruction.getConditionCode() - 1, 0xC7);
      out.bytes(0x40, 0x0F, 0xB6, 0xFF, 0x8D, 0xBF);
      count(2);
    }
    if (instruction.getCode() == Code.PCMPEQB_XMM_XMMM128
        && (instruction.isIPRelativeMemoryOperand()
            || (instruction.getOp1Kind() == OpKind.REGISTER
                && instruction.getOp1Register() != instruction.getOp0Register()))) {
      compareVectors(instruction);
    }
  }

  /** That is how clang inlines a memcmp of 16 bytes or more. The registers go to the stack. */
  private void compareVectors(Instruction instruction) {
    int room = Assembler.RED_ZONE + 2 * VECTOR_BYTES;
    out.loadStackAddress(Assembler.RSP, -room);
    spill(instruction.getOp0Register(), 0);
    boolean isRegister = instruction.getOp1Kind() == OpKind.REGISTER;
    if (isRegister) {
      spill(instruction.getOp1Register(), VECTOR_BYTES);
    }
    out.beginHook();
    out.loadStackAddress(Assembler.RDI, Assembler.HOOK_PUSHED);
    if (isRegister) {
      out.loadStackAddress(Assembler.RSI, Assembler.HOOK_PUSHED + VECTOR_BYTES);
    } else {
      out.loadModuleAddress(Assembler.RSI, instruction.ipRelativeMemoryAddress());
    }
    callCompare(
        new Compare(VECTOR_BYTES, Probe.COMPARE_LEFT_IN_MEMORY | Probe.COMPARE_RIGHT_IN_MEMORY, 0));
    out.loadStackAddress(Assembler.RSP, room);
  }

  /** {@code movups [rsp + offset], register} */
  private void spill(int register, int offset) {
    int number = Register.getNumber(register);
    out.bytes(0x40 | (number >> 3) << 2, 0x0F, 0x11, 0x44 | (number & 7) << 3, 0x24, offset);
  }

  private void count(int ways) {
    out.int32(counters);
    counters += ways;
    out.loadCopyStart(Assembler.RSI);
    out.callHook(Probe.HOOK_BRANCH);
  }

  /** The hook comes second, so that a bad address faults in the program's own instruction. */
  void after(Instruction instruction) {
    Compare compare = Compare.at(code, index++);
    if (compare == null) {
      return;
    }
    out.beginHook();
    load(Assembler.RDI, instruction, 0, Assembler.HOOK_PUSHED);
    if (instruction.getMnemonic() == Mnemonic.TEST) {
      loadImmediate(Assembler.RSI, 0);
    } else if (Compare.uses(instruction, 1, Register.RDI)) {
      // push rdi; mov rdi, [rsp + 16]
      out.bytes(0x50 + Assembler.RDI, 0x48, 0x8B, 0x7C, 0x24, 2 * Long.BYTES);
      load(Assembler.RSI, instruction, 1, Assembler.HOOK_PUSHED + Long.BYTES);
      out.bytes(0x58 + Assembler.RDI);
    } else {
      load(Assembler.RSI, instruction, 1, Assembler.HOOK_PUSHED);
    }
    callCompare(compare);
  }

  private void callCompare(Compare compare) {
    out.callHook(Probe.HOOK_COMPARE);
    // nop [rax + request]
    out.bytes(
        0x0F, 0x1F, 0x80, compare.size(), compare.flags(), compare.bias(), compare.bias() >> 8);
  }

  private void load(int register, Instruction instruction, int operand, int pushedBytes) {
    switch (instruction.getOpKind(operand)) {
      case OpKind.MEMORY -> out.loadAddressOf(register, instruction, pushedBytes);
      case OpKind.REGISTER -> {
        int source =
            Register.getNumber(Register.getFullRegister(instruction.getOpRegister(operand)));
        out.bytes(0x48 | source >> 3, 0x8B, 0xC0 | register << 3 | (source & 7));
      }
      default -> loadImmediate(register, (int) instruction.getImmediate(operand));
    }
  }

  private void loadImmediate(int register, int value) {
    out.bytes(0x48, 0xC7, 0xC0 | register);
    out.int32(value);
  }
}
