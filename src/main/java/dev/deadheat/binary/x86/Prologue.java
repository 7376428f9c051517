package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.debuginfo.FrameRegisters;
import dev.deadheat.binary.elf.ElfFile;
import java.util.Optional;
import java.util.OptionalLong;

/** The frame that a function has built when it calls its entry hook. */
public final class Prologue {
  /** Of a rewritten function, whose hook comes first. Counts from its return address. */
  public static final FrameRegisters BEFORE =
      new FrameRegisters(
          OptionalLong.of(Long.BYTES), OptionalLong.of(-Long.BYTES), OptionalLong.empty());

  private static final int LONGEST = 1024;

  private Prologue() {}

  /**
   * Counts from the stack pointer at the hook. A register that was realigned gets a value so far
   * off that no variable is found by it.
   */
  public static Optional<FrameRegisters> upTo(ElfFile file, long function, long hook) {
    Disassembly code = new Disassembly(file);
    SampleMachine machine = new SampleMachine(code);
    long cfa = machine.register(Register.RSP) + Long.BYTES;
    Instruction next = code.at(function);
    while (next.getNextIP() <= hook) {
      if (next.getFlowControl() != FlowControl.NEXT || hook - function > LONGEST) {
        return Optional.empty();
      }
      machine.execute(next);
      next = code.at(next.getNextIP());
    }
    long rsp = machine.register(Register.RSP);
    return Optional.of(
        new FrameRegisters(
            OptionalLong.of(cfa - rsp),
            OptionalLong.of(machine.register(Register.RBP) - rsp),
            OptionalLong.of(0)));
  }
}
