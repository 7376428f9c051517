package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The registers, flags and stack bytes that hold one value, or something computed from it. */
record Taint(Set<Integer> registers, int flags, Set<StackByte> stack) {
  static final Taint NONE = new Taint(Set.of(), 0, Set.of());

  /** A byte at an offset from the present value of {@code rsp} or {@code rbp}. */
  record StackByte(int base, long offset) {}

  static Taint ofRegisters(Set<Integer> registers) {
    return new Taint(registers, 0, Set.of());
  }

  boolean isEmpty() {
    return equals(NONE);
  }

  boolean holds(int register) {
    return registers.contains(Register.getFullRegister(register));
  }

  boolean reachesFlagsOf(Instruction instruction) {
    return (flags & instruction.getRflagsRead()) != 0;
  }

  boolean reachesInputOf(Instruction instruction, InstructionInfo info) {
    return reachesFlagsOf(instruction)
        || Operands.loads(info).anyMatch(load -> !Collections.disjoint(stack, stackBytes(load)))
        || Operands.dataRegisters(instruction, info).stream().anyMatch(registers::contains);
  }

  Taint afterCall() {
    return new Taint(
        registers.stream().filter(Operands::survivesCalls).collect(Collectors.toSet()), 0, stack);
  }

  /** The state after an instruction, all of whose results are {@code tainted} or none. */
  Taint after(Instruction instruction, InstructionInfo info, boolean tainted) {
    Set<StackByte> newStack = new HashSet<>(stack);
    for (UsedMemory memory : info.getUsedMemory()) {
      if (tainted && Operands.writes(memory.getAccess())) {
        newStack.addAll(stackBytes(memory));
      } else if (memory.getAccess() == OpAccess.WRITE) {
        stackBytes(memory).forEach(newStack::remove);
      }
    }
    Set<Integer> newRegisters = new HashSet<>(registers);
    for (UsedRegister used : info.getUsedRegisters()) {
      int register = Register.getFullRegister(used.getRegister());
      if (!Operands.writes(used.getAccess()) || register == Register.RSP) {
        continue;
      }
      if (register == Register.RBP) {
        newStack.removeIf(slot -> slot.base() == Register.RBP);
      }
      if (tainted) {
        newRegisters.add(register);
      } else if (used.getAccess() == OpAccess.WRITE) {
        newRegisters.remove(register);
      }
    }
    int newFlags =
        (flags & ~instruction.getRflagsModified()) | (tainted ? instruction.getRflagsWritten() : 0);
    return new Taint(newRegisters, newFlags, rebased(newStack, stackGrowth(instruction)));
  }

  private static long stackGrowth(Instruction instruction) {
    boolean constantOnStackPointer =
        instruction.getOp0Register() == Register.RSP
            && (instruction.getOp1Kind() == OpKind.IMMEDIATE8TO64
                || instruction.getOp1Kind() == OpKind.IMMEDIATE32TO64);
    if (constantOnStackPointer && instruction.getMnemonic() == Mnemonic.SUB) {
      return instruction.getImmediate(1);
    }
    if (constantOnStackPointer && instruction.getMnemonic() == Mnemonic.ADD) {
      return -instruction.getImmediate(1);
    }
    return -instruction.getStackPointerIncrement();
  }

  private static Set<StackByte> rebased(Set<StackByte> stack, long growth) {
    if (growth == 0) {
      return stack;
    }
    return stack.stream()
        .map(at -> at.base() == Register.RSP ? new StackByte(at.base(), at.offset() + growth) : at)
        .collect(Collectors.toSet());
  }

  private static List<StackByte> stackBytes(UsedMemory memory) {
    int base = memory.getBase();
    return (base == Register.RSP || base == Register.RBP) && memory.getIndex() == Register.NONE
        ? stackBytes(base, memory.getDisplacement(), MemorySize.getSize(memory.getMemorySize()))
        : List.of();
  }

  static List<StackByte> stackBytes(int base, long offset, long length) {
    return LongStream.range(0, length).mapToObj(at -> new StackByte(base, offset + at)).toList();
  }
}
