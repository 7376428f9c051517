package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.binary.x86.Disassembly;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decodes a file's instructions, and sees through the stubs that calls go by. */
final class Code {
  static final long NO_TARGET = -1;

  /** No compiler's function is longer. */
  private static final int LONGEST_PART = 1 << 22;

  private final ElfFile file;
  private final Disassembly disassembly;
  private final Map<Long, Long> ownSymbols;
  private final Map<Long, Long> resolved = new HashMap<>();
  private final Map<Long, Optional<Hook>> hooks = new HashMap<>();

  Code(ElfFile file) {
    this.file = file;
    disassembly = new Disassembly(file);
    ownSymbols = file.ownSymbolSlots();
  }

  Iterable<Instruction> decode(Entry part) {
    return between(part.start(), part.start() + Math.min(part.size(), LONGEST_PART));
  }

  Iterable<Instruction> between(long start, long end) {
    return () -> Disassembly.decode(file.bytesAt(start, end - start), start).iterator();
  }

  /** The function that a call or jump reaches. A function of another file is named by its slot. */
  long target(Instruction transfer) {
    if (transfer.isIPRelativeMemoryOperand()) {
      return throughSlot(transfer.ipRelativeMemoryAddress());
    }
    return isDirect(transfer)
        ? resolved.computeIfAbsent(transfer.getNearBranchTarget(), this::behindStub)
        : NO_TARGET;
  }

  /** The hook behind a {@link #target}, or null. */
  @Nullable Hook hook(long target) {
    return hooks.computeIfAbsent(target, slot -> file.importAt(slot).map(Hook::named)).orElse(null);
  }

  /** Where a trace places this atomic: a hook's step lies just before its return address. */
  long siteOf(long atomic) {
    Instruction instruction = disassembly.at(atomic);
    return Disassembly.isCall(instruction) ? instruction.getNextIP() - 1 : atomic;
  }

  static boolean isDirect(Instruction transfer) {
    return transfer.getOp0Kind() == OpKind.NEAR_BRANCH64;
  }

  static boolean isJump(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.JMP || isConditional(instruction);
  }

  static boolean isConditional(Instruction instruction) {
    return instruction.getFlowControl() == FlowControl.CONDITIONAL_BRANCH;
  }

  static boolean isReturn(Instruction instruction) {
    return instruction.getFlowControl() == FlowControl.RETURN;
  }

  static boolean fallsThrough(Instruction instruction) {
    return Disassembly.fallsThrough(instruction) && instruction.getMnemonic() != Mnemonic.HLT;
  }

  /** A locked instruction on the top of the stack is only a fence. */
  static boolean isAtomic(Instruction instruction) {
    if (instruction.getMnemonic() == Mnemonic.XCHG) {
      return instruction.getOp0Kind() == OpKind.MEMORY;
    }
    return instruction.getLockPrefix()
        && !(instruction.getMemoryBase() == Register.RSP
            && instruction.getOp1Kind() != OpKind.REGISTER
            && instruction.getOpCount() == 2
            && instruction.getImmediate(1) == 0);
  }

  private long behindStub(long address) {
    return disassembly.slotOfStub(address).map(this::throughSlot).orElse(address);
  }

  private long throughSlot(long slot) {
    return ownSymbols.getOrDefault(slot, slot);
  }
}
