package dev.deadheat.patch;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.model.probe.Probe;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instruction that decides something by two integers. The flags are those of {@code enum
 * compare_flag}.
 *
 * @param bias what was taken from the left value just before, as for a range or a jump table
 */
record Compare(int size, int flags, int bias) {
  /** How many instructions before and after are looked at. */
  private static final int REACH = 12;

  /** Null if the instruction at this index of a function is none. */
  static @Nullable Compare at(List<Instruction> code, int index) {
    Instruction instruction = code.get(index);
    int mnemonic = instruction.getMnemonic();
    if ((mnemonic != Mnemonic.CMP
            && mnemonic != Mnemonic.TEST
            && mnemonic != Mnemonic.SUB
            && mnemonic != Mnemonic.XOR)
        || !canLoad(instruction, 0)
        || !canLoad(instruction, 1)) {
      return null;
    }
    int left = instruction.getOp0Register();
    boolean isInMemory = instruction.getOp0Kind() == OpKind.MEMORY;
    int size =
        isInMemory ? MemorySize.getSize(instruction.getMemorySize()) : Register.getSize(left);
    List<Instruction> after = code.subList(index + 1, Math.min(code.size(), index + 1 + REACH));
    if (mnemonic == Mnemonic.TEST) {
      // A whole register that is tested for zero is nearly always a pointer.
      return !isInMemory && left == instruction.getOp1Register() && size < Long.BYTES
          ? new Compare(size, 0, 0)
          : null;
    }
    int flags =
        (isInMemory ? Probe.COMPARE_LEFT_IN_MEMORY : 0)
            | (instruction.getOp1Kind() == OpKind.MEMORY ? Probe.COMPARE_RIGHT_IN_MEMORY : 0);
    if (mnemonic != Mnemonic.CMP) {
      if (isInMemory || uses(instruction, 1, left) || !decides(mnemonic, after)) {
        return null;
      }
      flags |= mnemonic == Mnemonic.SUB ? Probe.COMPARE_SUBTRACTED : Probe.COMPARE_XORED;
    }
    if (!isImmediate(instruction, 1)) {
      return new Compare(size, flags, 0);
    }
    List<Instruction> before = code.subList(Math.max(0, index - REACH), index);
    long bias = isInMemory ? 0 : biasOf(left, before);
    return new Compare(
        size,
        flags | (guardsTable(after) ? Probe.COMPARE_CASES : 0),
        bias == (short) bias ? (int) bias : 0);
  }

  static boolean isImmediate(Instruction instruction, int operand) {
    int kind = instruction.getOpKind(operand);
    return kind != OpKind.REGISTER && kind != OpKind.MEMORY;
  }

  /** Whether the operand is, or is addressed by, any part of the register. */
  static boolean uses(Instruction instruction, int operand, int register) {
    return switch (instruction.getOpKind(operand)) {
      case OpKind.REGISTER -> overlap(instruction.getOpRegister(operand), register);
      case OpKind.MEMORY ->
          overlap(instruction.getMemoryBase(), register)
              || overlap(instruction.getMemoryIndex(), register);
      default -> false;
    };
  }

  private static boolean overlap(int first, int second) {
    return Register.getFullRegister(first) == Register.getFullRegister(second);
  }

  private static boolean canLoad(Instruction instruction, int operand) {
    if (instruction.getOpKind(operand) == OpKind.MEMORY) {
      return Assembler.canEncode(instruction);
    }
    int register = instruction.getOpRegister(operand);
    return !overlap(register, Register.RSP) && (register < Register.AH || register > Register.BH);
  }

  /** An inlined memcmp gathers its differences with xor and or, and then branches once. */
  private static boolean decides(int mnemonic, List<Instruction> after) {
    for (Instruction next : after) {
      if (next.getRflagsRead() != 0) {
        return true;
      }
      boolean gathers =
          mnemonic == Mnemonic.XOR
              && (next.getMnemonic() == Mnemonic.XOR || next.getMnemonic() == Mnemonic.OR);
      if (next.getFlowControl() != FlowControl.NEXT
          || (next.getRflagsModified() != 0 && !gathers)) {
        return false;
      }
    }
    return false;
  }

  /** A switch tests its index once, with ja, and then jumps through its table. */
  private static boolean guardsTable(List<Instruction> after) {
    List<Instruction> turns =
        after.stream().filter(next -> next.getFlowControl() != FlowControl.NEXT).toList();
    return turns.size() > 1
        && turns.get(0).getMnemonic() == Mnemonic.JA
        && turns.get(1).isJmpNearIndirect();
  }

  private static long biasOf(int register, List<Instruction> before) {
    boolean wasAddedTo = false;
    for (Instruction earlier : before.reversed()) {
      if (earlier.getFlowControl() != FlowControl.NEXT) {
        return 0;
      }
      if (earlier.getOpCount() == 0
          || earlier.getOp0Kind() != OpKind.REGISTER
          || !overlap(earlier.getOp0Register(), register)) {
        continue;
      }
      // clang loads the bias, and adds the value to it.
      if (earlier.getMnemonic() == Mnemonic.ADD && !isImmediate(earlier, 1) && !wasAddedTo) {
        wasAddedTo = true;
        continue;
      }
      return switch (earlier.getMnemonic()) {
        case Mnemonic.MOV ->
            wasAddedTo && isImmediate(earlier, 1) ? -(int) earlier.getImmediate(1) : 0;
        case Mnemonic.SUB -> isImmediate(earlier, 1) ? (int) earlier.getImmediate(1) : 0;
        case Mnemonic.ADD -> isImmediate(earlier, 1) ? -(int) earlier.getImmediate(1) : 0;
        case Mnemonic.DEC -> 1;
        case Mnemonic.LEA ->
            earlier.getMemoryIndex() == Register.NONE && !earlier.isIPRelativeMemoryOperand()
                ? -earlier.getMemoryDisplacement64()
                : 0;
        default -> 0;
      };
    }
    return 0;
  }
}
