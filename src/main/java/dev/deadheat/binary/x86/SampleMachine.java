package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.HashMap;
import java.util.Map;

/**
 * Runs straight-line code on made-up values, to learn which addresses are equal. Every unknown is a
 * hash, so two addresses come out the same only if the code computes the same thing twice, however
 * differently it spells it.
 */
public final class SampleMachine {
  private final Disassembly code;
  private final Map<Integer, Long> registers = new HashMap<>();
  private final Map<Long, Long> memory = new HashMap<>();
  private int callsPassed;

  public SampleMachine(Disassembly code) {
    this.code = code;
  }

  public long register(int register) {
    if (register == Register.NONE || Register.isIP(register)) {
      return 0;
    }
    int full = Register.getFullRegister(register);
    long age = Operands.survivesCalls(full) ? 0 : callsPassed;
    return truncate(registers.getOrDefault(full, hash(full, age)), Register.getSize(register));
  }

  long address(UsedMemory operand) {
    return register(operand.getBase())
        + register(operand.getIndex()) * operand.getScale()
        + operand.getDisplacement();
  }

  public void execute(Instruction instruction) {
    if (Disassembly.isCall(instruction)) {
      callsPassed++;
      registers.keySet().removeIf(register -> !Operands.survivesCalls(register));
      return;
    }
    InstructionInfo info = code.info(instruction);
    long stackPointer = register(Register.RSP) + instruction.getStackPointerIncrement();
    long result = result(instruction, info);
    for (UsedMemory operand : info.getUsedMemory()) {
      if (Operands.writes(operand.getAccess())) {
        memory.put(address(operand), result);
      }
    }
    for (UsedRegister used : info.getUsedRegisters()) {
      if (Operands.writes(used.getAccess())) {
        registers.put(Register.getFullRegister(used.getRegister()), result);
      }
    }
    if (instruction.getStackPointerIncrement() != 0) {
      registers.put(Register.RSP, stackPointer);
    }
  }

  /** Exact for the arithmetic that addresses are made of, but as if nothing ever overflowed. */
  private long result(Instruction instruction, InstructionInfo info) {
    long first = operand(instruction, 0);
    long second = operand(instruction, 1);
    return switch (instruction.getMnemonic()) {
      case Mnemonic.MOV, Mnemonic.MOVZX, Mnemonic.MOVSX, Mnemonic.MOVSXD -> second;
      case Mnemonic.CDQE -> register(Register.EAX);
      case Mnemonic.LEA -> explicitAddress(instruction);
      case Mnemonic.ADD -> first + second;
      case Mnemonic.SUB -> first - second;
      case Mnemonic.SHL -> first << second;
      case Mnemonic.IMUL ->
          second * (instruction.getOpCount() == 3 ? operand(instruction, 2) : first);
      default -> {
        long mixed = hash(instruction.getMnemonic(), second);
        for (int register : Operands.dataRegisters(instruction, info)) {
          mixed = hash(mixed, register(register));
        }
        yield mixed;
      }
    };
  }

  private long operand(Instruction instruction, int index) {
    if (index >= instruction.getOpCount()) {
      return 0;
    }
    return switch (instruction.getOpKind(index)) {
      case OpKind.REGISTER -> register(instruction.getOpRegister(index));
      case OpKind.MEMORY -> {
        long address = explicitAddress(instruction);
        long value = memory.getOrDefault(address, hash(address, -1));
        yield truncate(value, MemorySize.getSize(instruction.getMemorySize()));
      }
      case OpKind.IMMEDIATE8,
          OpKind.IMMEDIATE32,
          OpKind.IMMEDIATE64,
          OpKind.IMMEDIATE8TO32,
          OpKind.IMMEDIATE8TO64,
          OpKind.IMMEDIATE32TO64 ->
          instruction.getImmediate(index);
      default -> 0;
    };
  }

  private long explicitAddress(Instruction instruction) {
    return register(instruction.getMemoryBase())
        + register(instruction.getMemoryIndex()) * instruction.getMemoryIndexScale()
        + instruction.getMemoryDisplacement64();
  }

  private static long truncate(long value, int bytes) {
    return bytes >= Long.BYTES ? value : value & ((1L << (Byte.SIZE * bytes)) - 1);
  }

  private static long hash(long first, long second) {
    return HashCommon.murmurHash3(HashCommon.murmurHash3(first + 1) + second);
  }
}
