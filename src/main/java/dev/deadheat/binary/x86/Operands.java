package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** What instructions and calls read and write. Registers are named by their full width. */
public final class Operands {
  private static final Set<Integer> CALLEE_SAVED =
      Set.of(
          Register.RBX,
          Register.RBP,
          Register.RSP,
          Register.R12,
          Register.R13,
          Register.R14,
          Register.R15);

  private Operands() {}

  public static boolean survivesCalls(int register) {
    return CALLEE_SAVED.contains(register);
  }

  public static boolean reads(int access) {
    return access == OpAccess.READ
        || access == OpAccess.COND_READ
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }

  public static boolean writes(int access) {
    return access == OpAccess.WRITE
        || access == OpAccess.COND_WRITE
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }

  /** The index of the explicit operand in memory, or -1. */
  public static int inMemory(Instruction instruction) {
    for (int operand = 0; operand < instruction.getOpCount(); operand++) {
      if (instruction.getOpKind(operand) == OpKind.MEMORY) {
        return operand;
      }
    }
    return -1;
  }

  /** Whether it is addressed like a local variable. */
  public static boolean isInFrame(UsedMemory operand) {
    return operand.getBase() == Register.RSP
        || (operand.getBase() == Register.RBP && operand.getDisplacement() < 0);
  }

  /** Implicit operands too, such as the stack of a push. */
  public static Stream<UsedMemory> memory(InstructionInfo info) {
    return StreamSupport.stream(info.getUsedMemory().spliterator(), false);
  }

  static Stream<UsedMemory> loads(InstructionInfo info) {
    return memory(info).filter(operand -> reads(operand.getAccess()));
  }

  /** The registers read for their value, and not merely to form an address. */
  public static List<Integer> dataRegisters(Instruction instruction, InstructionInfo info) {
    List<Integer> registers = new ArrayList<>();
    for (UsedRegister used : info.getUsedRegisters()) {
      if (reads(used.getAccess())) {
        registers.add(Register.getFullRegister(used.getRegister()));
      }
    }
    for (UsedMemory memory : info.getUsedMemory()) {
      registers.removeIf(
          register ->
              register == Register.getFullRegister(memory.getBase())
                  || register == Register.getFullRegister(memory.getIndex()));
    }
    for (int operand = 0; operand < instruction.getOpCount(); operand++) {
      if (instruction.getOpKind(operand) == OpKind.REGISTER && reads(info.getOpAccess(operand))) {
        int register = Register.getFullRegister(instruction.getOpRegister(operand));
        if (!registers.contains(register)) {
          registers.add(register);
        }
      }
    }
    return registers;
  }
}
