package dev.deadheat.binary.hookless;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.deadheat.binary.x86.Disassembly;
import dev.deadheat.binary.x86.Operands;
import java.util.HashSet;
import java.util.Set;

/**
 * The registers and stack slots that point into a function's own frame. Compilers give no hook to a
 * local that no other thread can know of. It reads the code in its order, and follows no branch.
 */
final class FramePointers {
  private record Slot(int base, long offset) {}

  private final Set<Integer> registers = new HashSet<>();
  private final Set<Slot> slots = new HashSet<>();

  boolean isInFrame(UsedMemory operand) {
    return Operands.isInFrame(operand) || registers.contains(operand.getBase());
  }

  void pass(Instruction instruction) {
    if (Disassembly.isCall(instruction)) {
      registers.removeIf(register -> !Operands.survivesCalls(register));
      return;
    }
    int mnemonic = instruction.getMnemonic();
    if (instruction.getOpCount() < 2 || keepsPointer(mnemonic)) {
      return;
    }
    boolean isPointer =
        mnemonic == Mnemonic.LEA
            ? addressesFrame(instruction)
            : mnemonic == Mnemonic.MOV && holdsPointer(instruction, 1);
    if (instruction.getOp0Kind() == OpKind.REGISTER) {
      set(registers, Register.getFullRegister(instruction.getOp0Register()), isPointer);
    } else if (instruction.getOp0Kind() == OpKind.MEMORY && addressesFrame(instruction)) {
      set(slots, slotOf(instruction), isPointer);
    }
  }

  private static boolean keepsPointer(int mnemonic) {
    return switch (mnemonic) {
      case Mnemonic.ADD, Mnemonic.SUB, Mnemonic.AND, Mnemonic.CMP, Mnemonic.TEST -> true;
      default -> false;
    };
  }

  private boolean addressesFrame(Instruction instruction) {
    int base = instruction.getMemoryBase();
    return base == Register.RSP
        || (base == Register.RBP && instruction.getMemoryDisplacement64() < 0)
        || registers.contains(base);
  }

  private boolean holdsPointer(Instruction instruction, int operand) {
    int register = instruction.getOpRegister(operand);
    return instruction.getOpKind(operand) == OpKind.MEMORY
        ? slots.contains(slotOf(instruction))
        : register == Register.RSP || registers.contains(register);
  }

  private static Slot slotOf(Instruction instruction) {
    return new Slot(instruction.getMemoryBase(), instruction.getMemoryDisplacement64());
  }

  private static <T> void set(Set<T> pointers, T place, boolean isPointer) {
    if (isPointer) {
      pointers.add(place);
    } else {
      pointers.remove(place);
    }
  }
}
