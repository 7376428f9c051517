package dev.deadheat.runner.ptrace;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.deadheat.binary.x86.Operands;
import dev.deadheat.binary.x86.Operation;
import java.util.ArrayList;
import java.util.List;

/** Memory that a thread is about to use. */
record PendingAccess(long address, long size, boolean isWrite) {
  boolean overlaps(PendingAccess other) {
    return address < other.address + other.size && other.address < address + size;
  }

  /** What the thread touches if it goes on from the trap. */
  static List<PendingAccess> at(Trap trap, Registers registers, AddressSpace space) {
    Operation operation = trap.operation();
    if (operation.kind() == Operation.Kind.CALL) {
      return LibraryCall.of(operation).touches(operation, registers, space);
    }
    Instruction instruction = operation.instruction();
    long count =
        instruction.isStringInstruction() && instruction.getRepPrefix()
            ? registers.get(Registers.Name.RCX)
            : 1;
    List<PendingAccess> touches = new ArrayList<>();
    for (UsedMemory operand : operation.memory()) {
      long address =
          registers.addressPart(operand.getSegment())
              + registers.addressPart(operand.getBase())
              + registers.addressPart(operand.getIndex()) * operand.getScale()
              + operand.getDisplacement()
              + (instruction.isIPRelativeMemoryOperand() && operand.getBase() == Register.NONE
                  ? trap.base()
                  : 0);
      touches.add(
          new PendingAccess(
              address, count * operation.size(), Operands.writes(operand.getAccess())));
    }
    return touches;
  }
}
