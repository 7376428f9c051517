package dev.deadheat.binary.debuginfo;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.debuginfo.Entry.Base;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.Disassembly;
import dev.deadheat.binary.x86.SampleMachine;
import java.util.Map;
import java.util.Optional;

/**
 * The frame that a function has built when it calls its entry hook: where each base of its local
 * variables then lies.
 */
final class Prologue {
  /** Of a rewritten function, whose hook comes first. Counts from its return address. */
  static final Map<Base, Long> BEFORE = Map.of(Base.CFA, 8L, Base.RBP, -8L);

  private static final int LONGEST = 1024;

  private Prologue() {}

  /**
   * Counts from the stack pointer at the hook. A register that was realigned gets a value so far
   * off that no variable is found by it.
   */
  static Optional<Map<Base, Long>> upTo(ElfFile file, long function, long hook) {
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
    long rbp = machine.register(Register.RBP);
    return Optional.of(Map.of(Base.CFA, cfa - rsp, Base.RBP, rbp - rsp, Base.RSP, 0L));
  }
}
