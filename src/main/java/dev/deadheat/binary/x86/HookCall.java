package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A call to the probe, and where its arguments point. Each object answers one question. */
final class HookCall {
  /** The compilers put a load right after its hook; only address arithmetic comes between. */
  private static final int LOAD_DISTANCE = 32;

  /** No frame is this large, and no two unrelated made-up values lie this close. */
  private static final long FRAME_SIZE = 1 << 24;

  private static final int LONGEST_TRACKED_COPY = 256;

  private final Disassembly code;
  private final Instruction call;
  private final SampleMachine machine;

  /** Takes the straight-line code that ends with the call. */
  HookCall(Disassembly code, List<Instruction> run) {
    this.code = code;
    call = run.getLast();
    machine = new SampleMachine(code);
    run.subList(0, run.size() - 1).forEach(machine::execute);
  }

  /**
   * The loads of the bytes that the hook announces. Where the address was computed too early to be
   * recognised, as before a loop, {@code mayGuess} allows the first load of what could be shared
   * memory: any other such load would have had a hook of its own.
   */
  List<Instruction> announcedLoads(long size, boolean mayGuess) {
    long announced = machine.register(Register.RDI);
    List<Instruction> loads = new ArrayList<>();
    Optional<Instruction> guess = Optional.empty();
    machine.execute(call);
    long address = call.getNextIP();
    for (int step = 0; step < LOAD_DISTANCE; step++) {
      Instruction instruction = code.at(address);
      for (UsedMemory operand : Operands.loads(code.info(instruction)).toList()) {
        long distance = machine.address(operand) - announced;
        if (distance < size && distance > -MemorySize.getSize(operand.getMemorySize())) {
          loads.add(instruction);
        } else if (mayGuess && guess.isEmpty() && mayBeShared(instruction, operand)) {
          guess = Optional.of(instruction);
        }
      }
      if (instruction.getFlowControl() == FlowControl.UNCONDITIONAL_BRANCH) {
        address = instruction.getNearBranchTarget();
      } else if (Disassembly.fallsThrough(instruction) && !Disassembly.isCall(instruction)) {
        machine.execute(instruction);
        address = instruction.getNextIP();
      } else {
        break;
      }
    }
    return loads.isEmpty() ? guess.stream().toList() : loads;
  }

  /** The length that a range hook is given, or one word if that is no constant. */
  long rangeSize() {
    return plausibleLength(machine.register(Register.RSI));
  }

  /** For a call like {@code memcpy}: the stack bytes that it fills, if it copies to the stack. */
  Taint copiedToStack() {
    long length = plausibleLength(machine.register(Register.RDX));
    Set<Taint.StackByte> filled = new HashSet<>();
    for (int base : List.of(Register.RSP, Register.RBP)) {
      long offset = machine.register(Register.RDI) - machine.register(base);
      if (offset > -FRAME_SIZE && offset < FRAME_SIZE) {
        filled.addAll(Taint.stackBytes(base, offset, length));
      }
    }
    return new Taint(Set.of(), 0, filled);
  }

  private static long plausibleLength(long value) {
    return value > 0 && value < FRAME_SIZE ? Math.min(value, LONGEST_TRACKED_COPY) : Long.BYTES;
  }

  private boolean mayBeShared(Instruction instruction, UsedMemory operand) {
    if (instruction.isIPRelativeMemoryOperand()) {
      long address = instruction.ipRelativeMemoryAddress();
      return code.file().isWritable(address) && code.file().importAt(address).isEmpty();
    }
    return operand.getIndex() != Register.NONE || !Operands.isInFrame(operand);
  }
}
