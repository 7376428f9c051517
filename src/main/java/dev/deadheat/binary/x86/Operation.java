package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedMemory;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the code does at a site.
 *
 * @param callee of a call; empty if it has no name
 */
public record Operation(Kind kind, Instruction instruction, String callee, boolean isInKernel) {
  public enum Kind {
    READ,
    WRITE,
    /** Also a jump to another module's function. */
    CALL
  }

  private static final Pattern ACCESS_HOOK =
      Pattern.compile(
          "__(?:tsan|asan)_(?:unaligned_|volatile_|vptr_)*(?:(read|load)|write|store|update)(\\d*)(?:_range|N)?");

  /**
   * As the probe names it: the write of an update is at the second byte, a call at its last. In a
   * kernel, every site is the start of its instruction.
   */
  public long offset() {
    if (isInKernel) {
      return instruction.getIP();
    }
    if (kind == Kind.CALL) {
      return instruction.getNextIP() - 1;
    }
    return instruction.getIP() + (kind == Kind.WRITE && isTwoSteps() ? 1 : 0);
  }

  /** Whether the instruction reads and then writes, with room for another thread in between. */
  public boolean isUpdate() {
    return kind != Kind.CALL && !instruction.isStringInstruction() && isTwoSteps();
  }

  private boolean isTwoSteps() {
    if (instruction.isStringInstruction()) {
      return instruction.getRepPrefix();
    }
    return hasReadStep() && writes() && instruction.getStackPointerIncrement() == 0;
  }

  /** A locked instruction is one step, which counts as a write. */
  boolean hasReadStep() {
    return !isLocked() && memory().stream().anyMatch(used -> Operands.reads(used.getAccess()));
  }

  boolean writes() {
    return memory().stream().anyMatch(used -> Operands.writes(used.getAccess()));
  }

  public boolean isLocked() {
    return instruction.getLockPrefix() || instruction.getMnemonic() == Mnemonic.XCHG;
  }

  public boolean isTailCall() {
    return kind == Kind.CALL && !Disassembly.isCall(instruction);
  }

  /** Whether this calls a compiler's hook, which the access itself follows. */
  public boolean isAccessHook() {
    return callee.startsWith("__") && ACCESS_HOOK.matcher(callee).matches();
  }

  /** The same as {@link #kind}, but hooks and atomics' calls count as their accesses. */
  public Kind effect() {
    Matcher hook = ACCESS_HOOK.matcher(callee);
    if (hook.matches()) {
      return hook.group(1) == null ? Kind.WRITE : Kind.READ;
    }
    if (callee.startsWith("__tsan_atomic") && !callee.endsWith("_fence")) {
      return callee.endsWith("_load") ? Kind.READ : Kind.WRITE;
    }
    return kind;
  }

  /** The bytes that an instruction or a hook touches; 0 if the code does not say. */
  public int size() {
    if (kind != Kind.CALL) {
      return MemorySize.getSize(instruction.getMemorySize());
    }
    String digits = effect() == Kind.CALL ? "" : callee.replaceAll("\\D", "");
    int number = digits.isEmpty() || digits.length() > 3 ? 0 : Integer.parseInt(digits);
    return callee.startsWith("__tsan_atomic") ? number / Byte.SIZE : number;
  }

  public List<UsedMemory> memory() {
    return Operands.memory(new InstructionInfoFactory().getInfo(instruction)).toList();
  }
}
